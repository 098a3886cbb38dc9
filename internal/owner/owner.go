// Package owner decides which groups belong to this cluster. Only it can make the Proof that the AWS writers ask for.
package owner

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Proof shows that a group was judged to be this cluster's. The zero value proves nothing.
type Proof struct{ facts *model.GroupFacts }

// Valid reports whether Judge made the proof.
func (p Proof) Valid() bool { return p.facts != nil }

// Group is the proven group; empty if the proof is not valid.
func (p Proof) Group() model.GroupName {
	if !p.Valid() {
		return ""
	}
	return p.facts.Name
}

// Has reports whether the instance was a member of the group when it was judged.
func (p Proof) Has(id model.InstanceID) bool {
	return p.Valid() && slices.ContainsFunc(p.facts.Instances, func(i model.Instance) bool { return i.ID == id })
}

// Verdicts is the judgement of every candidate group at one instant.
type Verdicts struct {
	// ClusterName is empty if nothing names this cluster.
	ClusterName string
	// Findings says what is left alone and why, and where the sources of the name disagree.
	Findings []model.Finding
	// Absences holds every member of a candidate group that has no Node.
	Absences map[model.InstanceID]model.Absence

	groups map[model.GroupName]*verdict
}

type verdict struct {
	facts *model.GroupFacts
	model.Ownership
	// contested is set if anything points at another cluster, even if a Node outweighs it.
	contested bool
	// meantForUs lists the template versions that have become Nodes here, or whose user data names this cluster.
	meantForUs []string
}

// Judge applies the ownership rules to every group of the inventory.
func Judge(sources *model.Sources, s *model.Settings, now time.Time) *Verdicts {
	c := newHearing(sources, s, now)
	v := &Verdicts{
		ClusterName: c.identity.name, Findings: c.identity.findings, Absences: c.absences,
		groups: make(map[model.GroupName]*verdict, len(c.groups)),
	}
	for _, g := range c.groups {
		judged := c.judge(g)
		v.groups[g.Name] = judged
		if !judged.Ours {
			v.Findings = append(v.Findings, model.Finding{
				Severity: severityOf(judged.Reason.Code), Subject: string(g.Name), Reason: judged.Reason,
			})
		}
	}
	return v
}

// Proof opens the AWS writers for a group that is ours.
func (v *Verdicts) Proof(name model.GroupName) (Proof, bool) {
	if v == nil || v.groups[name] == nil || !v.groups[name].Ours {
		return Proof{}, false
	}
	return Proof{v.groups[name].facts}, true
}

// Ownership is the verdict on a group, with its evidence.
func (v *Verdicts) Ownership(name model.GroupName) model.Ownership {
	if g := v.groups[name]; g != nil {
		return g.Ownership
	}
	return model.Ownership{Reason: CodeUnproven.Because("no discovery flag selects group %s", name)}
}

// MayEnd reports whether an instance that has no Node is known well enough to be ended.
func (v *Verdicts) MayEnd(name model.GroupName, instance model.Instance) bool {
	g := v.groups[name]
	if g == nil || !g.Ours || g.contested {
		return false
	}
	absence := v.Absences[instance.ID]
	if absence.Launched || absence.WasNode {
		return true
	}
	return instance.Template != "" && slices.Contains(g.meantForUs, instance.Template)
}
