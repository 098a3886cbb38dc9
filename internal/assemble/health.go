package assemble

import (
	"cmp"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The faults of the cluster as a whole.
const (
	CodeNoManagedGroup model.Code = "NoManagedGroup"
	CodeOutage         model.Code = "Outage"
)

// judgeHealth looks at managed nodes only. Vanished counts the running instances whose Nodes have been deleted.
func (a *assembly) judgeHealth(vanished int) {
	if len(a.managed) == 0 {
		a.report(model.Fault, "", a.noManagedGroup())
		return
	}
	total, unready := vanished, vanished
	for _, n := range a.Nodes {
		if n.Group == "" || !n.Registered() || n.Phase == model.PhaseLeaving {
			continue
		}
		total++
		if n.Phase == model.PhaseUnready {
			unready++
		}
	}
	limits := a.settings.Health
	many := func(n int) bool { return n > limits.OKUnready }
	large := func(n int) bool { return float64(n)*100 > limits.MaxUnreadyPercent*float64(total) }
	switch {
	case vanished > 1 && (many(vanished) || large(vanished)):
		a.Outage = new(CodeOutage.Because("the Nodes of %d running instances have been deleted, so davit removes and repairs nothing", vanished).
			Fix("restart their kubelets so that they register again, or terminate the instances"))
	case many(unready) && large(unready):
		a.Outage = new(CodeOutage.Because("%d of %d managed nodes are unready, so davit removes and repairs nothing", unready, total).
			Fix("look for a cause that they share; --ok-total-unready-count and --max-total-unready-percentage set the limit"))
	default:
		return
	}
	a.report(model.Fault, "", *a.Outage)
}

func (a *assembly) noManagedGroup() model.Reason {
	if len(a.Groups) > 0 {
		return CodeNoManagedGroup.Because("davit manages no group: none of the %d that it found is proven to be this cluster's", len(a.Groups)).
			Fix("`davit doctor` says what would prove each")
	}
	return CodeNoManagedGroup.Because("davit manages no group: it found none in account %s, region %s",
		cmp.Or(a.Inventory.Account, "(unknown)"), cmp.Or(a.Inventory.Region, "(unknown)")).
		Fix("check --nodes, --node-group-auto-discovery and the region")
}
