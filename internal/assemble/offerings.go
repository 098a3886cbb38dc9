package assemble

import (
	"cmp"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/price"
)

// CodeUnfilled blocks a group on the desired-capacity path while AWS still owes it instances.
const CodeUnfilled model.Code = "UnfilledCapacity"

// offer gives the group an offering for each of its zones.
func (a *assembly) offer(g *managedGroup) {
	sure, unknown := g.shapes.Sure()
	if unknown != nil {
		g.NoGrowth = cmp.Or(g.NoGrowth, unknown)
		a.report(model.Warning, g.Name, *unknown)
		return
	}
	// A back-off by type must also cover a group whose types are known only from its instances.
	facts := *g.Facts
	facts.Choices = g.shapes.Choices()
	weight := max(1, facts.Choices[0].Weight)
	for _, choice := range facts.Choices {
		weight = min(weight, max(1, choice.Weight))
	}
	zones := facts.Zones
	if len(zones) == 0 {
		// Without the right to read subnets, an empty group that lists only those shows its zones once it has launched.
		zones = []model.Zone{""}
	}
	for _, zone := range zones {
		quote := a.likelyPrice(g, facts.Choices, weight, zone)
		o := &model.Offering{
			Group: g.Name, Zone: zone, Type: sure.Type, Weight: weight, Market: facts.Market, Learned: sure.Learned,
			Price: quote.Price, ListPrice: quote.List, Estimated: quote.Estimated, Node: g.shapes.Node(sure, zone),
		}
		o.Node.Weight, o.Node.Price = weight, quote.Price
		o.Blocked, o.BlockedUntil = a.blocked(g, &facts, zone)
		for _, f := range a.State.Fruitless {
			if f.Group == g.Name && f.Zone == zone && f.Template == facts.Template.ID {
				if o.Fruitless == nil {
					o.Fruitless = map[model.ClassKey]bool{}
				}
				o.Fruitless[f.Class] = true
			}
		}
		g.Offerings = append(g.Offerings, o)
	}
}

// likelyPrice is the price of one offering's worth of the type that is likely to come: a prioritized group's first,
// and otherwise the cheapest.
func (a *assembly) likelyPrice(g *managedGroup, choices []model.TypeChoice, weight int, zone model.Zone) price.Quote {
	var best price.Quote
	found := false
	for _, choice := range choices {
		s := g.shapes.Of("", choice.Type)
		if s == nil {
			continue
		}
		q := a.quote(g, s, zone, g.Facts.Market)
		if _, overridden := a.Policy.Price(g.Facts); !overridden {
			share := func(p model.Price) model.Price { return p * model.Price(weight) / model.Price(max(1, choice.Weight)) }
			q.Price, q.List = share(q.Price), share(q.List)
		}
		if !found || q.Price < best.Price {
			best, found = q, true
		}
		if g.Facts.Prioritized {
			break
		}
	}
	return best
}

// blocked finds the back-off that lasts longest.
func (a *assembly) blocked(g *managedGroup, facts *model.GroupFacts, zone model.Zone) (reason *model.Reason, until time.Time) {
	for _, b := range a.State.Backoffs {
		if b.Until.After(a.At) && b.Until.After(until) && b.Scope.Covers(facts, zone) {
			reason, until = new(b.Reason), b.Until
		}
	}
	if reason == nil && !g.Direct && g.Unfilled > 0 {
		reason = new(CodeUnfilled.Because("AWS has yet to deliver %d of the desired capacity of group %s, and keeps trying", g.Unfilled, g.Name).
			Fix("see the group's scaling activities for the cause"))
	}
	return reason, until
}
