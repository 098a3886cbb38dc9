package grow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// explain gives every pod that got no node its reasons.
func (p *Planner) explain(batches []*batch) {
	type likeness struct {
		menu      *menu
		admission int
	}
	known := map[likeness]model.Wait{}
	for _, b := range batches {
		k := b.Kind
		key := likeness{p.market.suitable(k), k.Admission}
		// Where size plays no part, kinds that ask the same of a node share their reasons.
		alike := k.Plain && !slices.ContainsFunc(p.market.offers, func(o *offer) bool { return !pack.Holds(o.room, k.Requests) })
		wait, ok := known[key]
		if !ok || !alike {
			if wait = p.waitOf(b); alike {
				known[key] = wait
			}
		}
		wait.Pods = b.Pods
		p.plan.Waits = append(p.plan.Waits, wait)
	}
}

// verdict is why one group or zone does not serve a pod.
type verdict struct {
	model.Refusal
	// misfits weighs the reasons that lie in the pod and the node. With none, the group itself stands in the way.
	misfits int
	// bulk is the size of a node that is too small, so that the largest is named first.
	bulk int64
}

// misfitsOf counts a wrong label or taint double: the group that is merely too small is the one that was meant.
func misfitsOf(reasons []model.Reason) int {
	misfits := 0
	for _, reason := range reasons {
		if misfits++; reason.Code == fit.CodeNodeAffinity || reason.Code == fit.CodeTaint {
			misfits++
		}
	}
	return misfits
}

// meantFor reports whether a group that has no offerings declares a label that the kind selects.
func meantFor(k *fit.Kind, g *model.GroupFacts) bool {
	for key, value := range k.Class.NodeSelector {
		if g.Template.Bootstrap.Labels[key] == value || g.Nodegroup != nil && g.Nodegroup.Labels[key] == value ||
			g.Tags["k8s.io/cluster-autoscaler/node-template/label/"+key] == value {
			return true
		}
	}
	return false
}

// waitOf gives every reason of every group and zone for which a batch gets no node.
func (p *Planner) waitOf(b *batch) model.Wait {
	m := p.shop()
	var verdicts []verdict
	for _, facts := range p.snapshot.Groups {
		g := m.groupOf[facts.Name]
		if g == nil {
			v := verdict{model.Refusal{Group: facts.Name, Reasons: []model.Reason{whyNoOffers(facts)}}, unusable, 0}
			if meantFor(b.Kind, facts.Facts) {
				v.misfits = 0
			}
			verdicts = append(verdicts, v)
			continue
		}
		var zones []verdict
		for _, o := range g.offers {
			zones = append(zones, p.verdictOn(b.Kind, o))
		}
		if !slices.ContainsFunc(zones, func(v verdict) bool { return !slices.Equal(v.Reasons, zones[0].Reasons) }) {
			zones = zones[:1]
			zones[0].Zone = ""
		}
		verdicts = append(verdicts, zones...)
	}
	wait := model.Wait{Pods: b.Pods, Reason: summary(b.Kind, verdicts)}
	for _, v := range verdicts {
		wait.Refusals = append(wait.Refusals, v.Refusal)
	}
	return wait
}

// unusable is the misfits of a group that davit cannot grow for any pod.
const unusable = 1 << 10

func whyNoOffers(g *model.Group) model.Reason {
	switch {
	case !g.Ownership.Ours:
		return g.Ownership.Reason
	case g.NoGrowth != nil:
		return *g.NoGrowth
	}
	return CodeShapeUnknown.Because("davit does not know what the group's nodes look like").Fix("run `davit doctor`")
}

func (p *Planner) verdictOn(k *fit.Kind, o *offer) verdict {
	m := p.market
	v := verdict{Refusal: model.Refusal{Group: o.Group, Zone: o.Zone}}
	if !k.Plain || !m.suitable(k).has(o) || !pack.Holds(o.room, k.Requests) {
		v.Reasons = p.cluster.WhyNew(k, o.Node)
	}
	if v.misfits = misfitsOf(v.Reasons); !pack.Holds(o.room, k.Requests) {
		v.bulk = bulk(o.room)
	}
	if o.Fruitless[k.Class.Key] {
		v.Reasons = append(v.Reasons, CodeFruitless.Because("a node was launched here for such a pod, and the pod could not use it").
			Fix("compare the pod's FailedScheduling event with the group's node-template tags; a new launch template version is tried again"))
	}
	v.Reasons = append(v.Reasons, m.whyClosed(o)...)
	if v.misfits == 0 && o.Blocked != nil && o.BlockedUntil.After(p.snapshot.At) {
		p.plan.RecheckAt(o.BlockedUntil)
	}
	if len(v.Reasons) == 0 {
		v.Reasons = []model.Reason{m.whyUnreached(o)}
	}
	return v
}

// whyUnreached explains an offer that is open and fits, and yet was not bought.
func (m *market) whyUnreached(o *offer) model.Reason {
	g := o.group
	if m.surplusFor(o) < unreachable {
		return CodeNextPlan.Because("a node here would serve the pod only together with others that cannot be launched now").
			Fix("see the reasons of the other groups and zones")
	}
	nodes := g.toReach(model.ZoneCounts{o.Zone: 1})
	need, remedy := fmt.Sprintf("AWS fills the emptiest zone first, so reaching %s takes %s", o.Zone, counting(nodes, "node")), zoneRemedy
	if g.direct() {
		need, remedy = fmt.Sprintf("AZRebalance is on, so a node in %s takes %s to keep the zones balanced", o.Zone, counting(nodes, "node")), balanceRemedy
	}
	if limits := m.overdrawn(o, nodes); len(limits) > 0 {
		if limits[0].Code == CodeGroupAtMaximum {
			limits[0].Text = fmt.Sprintf("the group's maximum of %d leaves room for %d", g.Max, pack.Affordable(o.uses[:1], m.left))
		}
		return CodeZoneOutOfReach.Because("%s, and then %s", need, limits[0].Text).Fix("%s, or %s", limits[0].Remedy, remedy)
	}
	if most := m.settings.ScaleUp.MaxSurplus; nodes-1 > most-g.surplus {
		return CodeZoneOutOfReach.Because("%s, and at most %s may be on the way", need, counting(most, "surplus node")).
			Fix("raise --max-surplus-nodes, or %s", remedy)
	}
	return CodeZoneOutOfReach.Because("%s, and another zone cannot be launched in now", need).Fix("%s", remedy)
}

// named is how many groups a summary names.
const named = 3

// summary tells of the groups that come nearest to serving the pod.
func summary(k *fit.Kind, verdicts []verdict) model.Reason {
	if k.Class.Stuck != "" {
		return fit.CodeStuck.Because("no node can take the pod: %s", k.Class.Stuck).Fix("a new node would not help; correct that first")
	}
	if len(verdicts) == 0 {
		return CodeNoGroups.Because("davit manages no group").Fix("check --nodes and --node-group-auto-discovery with `davit doctor`")
	}
	verdicts = slices.Clone(verdicts)
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return cmp.Or(a.misfits-b.misfits, trueFirst(b.Reasons[0].Code == CodeNextPlan, a.Reasons[0].Code == CodeNextPlan), cmp.Compare(b.bulk, a.bulk))
	})
	nearest := verdicts[0]
	reason := CodeNoGroupFits.Because("no group fits the pod: ").Fix("change the pod, or add a group that suits it")
	if nearest.misfits == 0 || nearest.misfits == unusable {
		reason = model.Reason{Code: nearest.Reasons[0].Code, Remedy: "add another group that suits the pod, or wait"}
		verdicts = slices.DeleteFunc(verdicts, func(v verdict) bool { return v.misfits != nearest.misfits })
	}
	reason.Remedy = cmp.Or(nearest.Reasons[0].Remedy, reason.Remedy)
	var parts []string
	for _, v := range verdicts[:min(named, len(verdicts))] {
		parts = append(parts, v.String())
	}
	if more := len(verdicts) - named; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	reason.Text += strings.Join(parts, "; ")
	return reason
}

func (v verdict) String() string {
	place := string(v.Group)
	if v.Zone != "" {
		place += " in " + string(v.Zone)
	}
	texts := make([]string, len(v.Reasons))
	for i, reason := range v.Reasons {
		texts[i] = reason.Text
	}
	return place + ": " + strings.Join(texts, ", and ")
}
