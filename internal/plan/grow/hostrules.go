package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// hostRules turns the rules about what may share a node into package pack's tags and caps. A tag stands for a
// selector or a host port. The caps hold in whatever order the scheduler places the pods.
type hostRules struct {
	selectors map[fit.SelectorID]int
	ports     map[model.HostPort]int
	// levels is, for a spread over nodes, the least that the nodes already hold, where that is more than nothing.
	levels map[*fit.Kind]int
}

func (r *round) hostRules() *hostRules {
	h := &hostRules{selectors: map[fit.SelectorID]int{}, ports: map[model.HostPort]int{}, levels: map[*fit.Kind]int{}}
	for _, b := range r.batches {
		for i, rule := range b.Kind.Rules {
			if _, known := h.selectors[rule.Selector]; onHost(rule) && !known {
				h.selectors[rule.Selector] = len(h.selectors) + len(h.ports)
			}
			if onHost(rule) && rule.Type == fit.Spread && rule.Self {
				h.levels[b.Kind] = r.levelOf(b.Kind, i)
			}
		}
		for _, port := range b.Kind.Class.HostPorts {
			port.IP = ""
			if _, known := h.ports[port]; !known {
				h.ports[port] = len(h.selectors) + len(h.ports)
			}
		}
	}
	return h
}

// anyLevel is the level of a spread that has no node yet, and shares its new nodes with no other pods.
const anyLevel = 1 << 20

// levelOf is the fewest pods that any node holds of those that one of the kind's rules spreads.
func (r *round) levelOf(k *fit.Kind, rule int) int {
	level, nodes := r.cluster.Emptiest(k, rule)
	if nodes == 0 && !slices.ContainsFunc(r.batches, func(b *batch) bool { return !b.Kind.SelectedBy(k.Rules[rule].Selector) }) {
		return anyLevel
	}
	return level
}

// of gives a kind's tags and caps, in order.
func (h *hostRules) of(k *fit.Kind) (tags []int, caps []pack.Cap) {
	if k.Plain {
		return nil, nil
	}
	for _, selector := range k.Selectors {
		if tag, ok := h.selectors[selector]; ok {
			tags = append(tags, tag)
		}
	}
	for _, port := range k.Class.HostPorts {
		port.IP = ""
		tags, caps = append(tags, h.ports[port]), append(caps, pack.Cap{Tag: h.ports[port], Most: 1})
	}
	for _, rule := range k.Rules {
		c := pack.Cap{Tag: h.selectors[rule.Selector]}
		switch {
		case !onHost(rule) || rule.Type == fit.Affinity:
			continue
		case rule.Type == fit.Spread:
			c.Most = rule.MaxSkew + h.levels[k]
		case rule.Self:
			c.Most = 1
		}
		caps = append(caps, c)
	}
	slices.Sort(tags)
	slices.SortFunc(caps, func(a, b pack.Cap) int { return slices.Compare([]int{a.Tag, a.Most}, []int{b.Tag, b.Most}) })
	return slices.Compact(tags), slices.CompactFunc(caps, func(a, b pack.Cap) bool { return a.Tag == b.Tag })
}
