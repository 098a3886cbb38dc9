// Package doctor finds the causes of incidents before they happen: hazards of groups, and missing rights. The
// controller and `davit doctor` make the same checks. It also writes the IAM policy that a cluster calls for.
package doctor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The codes of doctor's findings.
const (
	CodeActionDenied  model.Code = "ActionDenied"
	CodeRightMissing  model.Code = "RightMissing"
	CodeRebalanceOn   model.Code = "RebalanceOn"
	CodeZonesSkewed   model.Code = "ZonesSkewed"
	CodeNoHook        model.Code = "NoTerminationHook"
	CodeOtherWriter   model.Code = "OtherWriter"
	CodeProcessOff    model.Code = "ProcessSuspended"
	CodeUnevenTypes   model.Code = "UnevenTypes"
	CodeOvershoot     model.Code = "WeightsOvershoot"
	CodeSpotUnwatched model.Code = "SpotUnwatched"
)

// Check finds the hazards of the managed groups, and says what each denied action costs.
func Check(s *model.Snapshot, settings *model.Settings) []model.Finding {
	findings := denials(s)
	var spot []string
	for _, g := range s.Groups {
		if !g.Ownership.Ours {
			continue
		}
		e := &examination{Group: g, snapshot: s, allowed: s.Cluster.Allows(settings, g.Facts)}
		e.rebalance()
		e.hook()
		e.otherWriters()
		e.processes()
		e.types()
		e.weights()
		findings = append(findings, e.findings...)
		if g.Facts.Market != model.OnDemand && g.Facts.Nodegroup == nil {
			spot = append(spot, string(g.Name))
		}
	}
	if len(spot) > 0 && settings.InterruptionQueue == "" {
		findings = append(findings, model.Finding{Severity: model.Info, Reason: CodeSpotUnwatched.
			Because("davit hears of a Spot interruption in %s only if Node Termination Handler taints the node", some(spot, 3)).
			Fix("pass --interruption-queue, unless that handler runs")})
	}
	return findings
}

// denials gives one finding for each action. A write that scaling depends on gets one for each group.
func denials(s *model.Snapshot) []model.Finding {
	var findings []model.Finding
	for _, d := range s.State.Denials {
		at := slices.IndexFunc(grants, func(g grant) bool { return g.action == d.Action })
		if at < 0 {
			continue
		}
		grant, g := grants[at], s.Group(d.Group)
		f := model.Finding{Severity: grant.severity, Subject: string(d.Action), Reason: CodeActionDenied.
			Because("AWS denies %s, so %s", d.Action, grant.without).Fix("grant it; `davit iam-policy` prints a whole policy")}
		if g != nil && !g.Ownership.Ours {
			continue
		}
		if g != nil && grant.target == groups {
			f.Reason = CodeActionDenied.Because("AWS denies %s on group %s, so %s; the group has %s", d.Action, g.Name, grant.without, tagsOf(g.Facts)).
				Fix("grant it, or if the policy asks for a tag that the group lacks, change its condition; `davit iam-policy` prints a policy that fits these tags")
			if grant.severity == model.Fault {
				f.Subject += " " + string(g.Name)
			}
		}
		if !slices.ContainsFunc(findings, func(other model.Finding) bool { return other.Subject == f.Subject }) {
			findings = append(findings, f)
		}
	}
	return findings
}

// tagsOf leaves out the hints about nodes, on which no policy is fenced.
func tagsOf(g *model.GroupFacts) string {
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(g.Tags)) {
		if !strings.HasPrefix(key, "k8s.io/cluster-autoscaler/node-template/") {
			tags = append(tags, key+"="+g.Tags[key])
		}
	}
	if len(tags) == 0 {
		return "no tags"
	}
	return "the tags " + strings.Join(tags, ", ")
}

// examination is the check of one managed group.
type examination struct {
	*model.Group
	snapshot *model.Snapshot
	allowed  model.Manage
	findings []model.Finding
}

func (e *examination) report(severity model.Severity, reason model.Reason) {
	e.findings = append(e.findings, model.Finding{Severity: severity, Subject: string(e.Name), Reason: reason})
}

// command is an AWS CLI line about the group.
func (e *examination) command(verb, rest string) string {
	return strings.TrimSpace(fmt.Sprintf("aws autoscaling %s --region %s --auto-scaling-group-name %s %s",
		verb, model.ShellWord(e.snapshot.Inventory.Region), model.ShellWord(string(e.Name)), rest))
}

// hooked reports whether something holds, or will hold, an instance that AWS ends. EKS hooks its own groups.
func (e *examination) hooked() bool {
	installs := e.allowed.Hook && e.Facts.HooksKnown && !e.snapshot.State.Denied(model.ActionPutHook, e.Name)
	return installs || len(e.Facts.TerminationHooks) > 0 || e.Facts.Nodegroup != nil
}

func (e *examination) rebalance() {
	if !e.MustBalance() {
		return
	}
	remedy := fmt.Sprintf("run `%s`, or set suspended_processes = [\"AZRebalance\"] in Terraform, or allow davit --manage-groups=rebalance and %s",
		e.command("suspend-processes", "--scaling-processes "+aws.ProcessRebalance), model.ActionSuspend)
	if e.Facts.Nodegroup != nil {
		remedy = fmt.Sprintf("use one node group for each zone, or add nodegroups to --manage-groups and grant %s (EKS updates may rely on rebalancing)", model.ActionSuspend)
	}
	risk := "AWS may end a busy node undrained"
	if e.hooked() {
		risk = "AWS may move a busy node"
	}
	e.report(model.Info, CodeRebalanceOn.
		Because("AZRebalance is on for %s and davit may not suspend it, so davit keeps the zones within one of each other; after a shortage in a zone, %s", e.Name, risk).
		Fix("%s", remedy))
	live := model.ZoneCounts{}
	for _, zone := range e.Facts.Zones {
		live[zone] = 0
	}
	for _, i := range e.Facts.Instances {
		if _, known := live[i.Zone]; known && i.Live() {
			live[i.Zone]++
		}
	}
	// Either count alone is off for a moment while nodes come or go.
	if !live.Balanced() && !e.Zones.Balanced() && !e.hooked() {
		e.report(model.Warning, CodeZonesSkewed.Because("the zones of %s are more than one apart while AZRebalance is on, so %s", e.Name, risk).Fix("%s", remedy))
	}
}

func (e *examination) hook() {
	// Where the hooks cannot be read, the denial says so once for all groups.
	if e.Facts.HooksKnown && !e.hooked() && !e.allowed.Hook {
		e.report(model.Info, CodeNoHook.Because("%s has no termination hook, so %s", e.Name, noHook).Fix("add hook to --manage-groups"))
	}
}

func (e *examination) otherWriters() {
	if writers := e.Facts.OtherWriters; len(writers) > 0 {
		e.report(model.Warning, CodeOtherWriter.
			Because("scaling policies or scheduled actions also set the size of %s (%s), and when they lower it AWS picks the nodes to end, busy or not", e.Name, some(writers, 5)).
			Fix("delete them with `%s` or `%s`, and use the floors of davit's policy file instead",
				e.command("delete-policy", "--policy-name NAME"), e.command("delete-scheduled-action", "--scheduled-action-name NAME")))
	}
}

func (e *examination) processes() {
	var off []string
	for _, process := range []string{"Launch", "Terminate"} {
		if slices.Contains(e.Facts.Suspended, process) {
			off = append(off, process)
		}
	}
	if len(off) > 0 {
		effect := strings.NewReplacer("Launch", "grow", "Terminate", "shrink").Replace(strings.Join(off, " or "))
		e.report(model.Warning, CodeProcessOff.Because("%s cannot %s while AWS has %s suspended", e.Name, effect, strings.Join(off, " and ")).
			Fix("run `%s`", e.command("resume-processes", "--scaling-processes "+strings.Join(off, " "))))
	}
}

// types finds a group in which the larger types' room is paid for and cannot be planned on.
func (e *examination) types() {
	var least, most model.InstanceType
	size := func(t model.InstanceType) int64 {
		facts := e.snapshot.Inventory.Types[t]
		return int64(facts.VCPUs)<<12 + facts.MemoryMiB
	}
	for _, choice := range e.Facts.Choices {
		if e.snapshot.Inventory.Types[choice.Type] == nil {
			continue
		}
		if least == "" || size(choice.Type) < size(least) {
			least = choice.Type
		}
		if most == "" || size(choice.Type) > size(most) {
			most = choice.Type
		}
	}
	if least != "" && 2*size(most) >= 3*size(least) {
		e.report(model.Info, CodeUnevenTypes.
			Because("%s may launch types from %s to %s, and no pod gets a node that only the larger ones would suit", e.Name, least, most).
			Fix("use one group for each size"))
	}
}

// weights finds a group in which a heavy instance can take capacity so far past desired that a light one is spare.
func (e *examination) weights() {
	least, most := math.MaxInt, 0
	for _, choice := range e.Facts.Choices {
		least, most = min(least, choice.Weight), max(most, choice.Weight)
	}
	if most > least && !e.hooked() {
		e.report(model.Info, CodeOvershoot.
			Because("%s has weights from %d to %d, and when a heavy instance overshoots desired capacity AWS may end a light one undrained", e.Name, least, most).
			Fix("use one group for each size, or let davit install its hook"))
	}
}

// some lists up to most names, and counts the rest.
func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
