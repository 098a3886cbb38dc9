package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// menu is a set of offers. Equal sets share one *menu, so that what is worked out for one pod serves all its like.
type menu struct {
	includes []bool
	offers   []*offer
}

func (u *menu) has(o *offer) bool { return u.includes[o.index] }

// covers reports whether the menu has every zone of a group.
func (u *menu) covers(g *group) bool {
	return !slices.ContainsFunc(g.offers, func(o *offer) bool { return !u.has(o) })
}

// menus interns menus.
type menus struct {
	byContent   map[string]*menu
	byAdmission map[int]*menu
	// fruitless holds the classes that some offering did not help, with their menus once they are known.
	fruitless map[model.ClassKey]*menu
}

// menuOf is the menu of the offers that keep accepts.
func (m *market) menuOf(from []*offer, keep func(*offer) bool) *menu {
	key := make([]byte, (len(m.offers)+7)/8)
	var offers []*offer
	for _, o := range from {
		if keep(o) {
			key[o.index/8] |= 1 << (o.index % 8)
			offers = append(offers, o)
		}
	}
	if known := m.menus.byContent[string(key)]; known != nil {
		return known
	}
	u := &menu{includes: make([]bool, len(m.offers)), offers: offers}
	for _, o := range offers {
		u.includes[o.index] = true
	}
	m.menus.byContent[string(key)] = u
	return u
}

func newMenus(offers []*offer) menus {
	ms := menus{byContent: map[string]*menu{}, byAdmission: map[int]*menu{}, fruitless: map[model.ClassKey]*menu{}}
	for _, o := range offers {
		for class := range o.Fruitless {
			ms.fruitless[class] = nil
		}
	}
	return ms
}

// suitable is the offers whose labels and taints suit a kind, whatever their size and whether or not they are open.
func (m *market) suitable(k *fit.Kind) *menu {
	u := m.menus.byAdmission[k.Admission]
	if u == nil {
		u = m.menuOf(m.offers, func(o *offer) bool { return m.cluster.Admits(k, o.Node) })
		m.menus.byAdmission[k.Admission] = u
	}
	narrowed, tried := m.menus.fruitless[k.Class.Key]
	if !tried {
		return u
	}
	if narrowed == nil {
		narrowed = m.menuOf(u.offers, func(o *offer) bool { return !o.Fruitless[k.Class.Key] })
		m.menus.fruitless[k.Class.Key] = narrowed
	}
	return narrowed
}

// pins reports whether a pod of the kind on a node of the offer might not be served in another zone of the group.
func (p *Planner) pins(k *fit.Kind, o *offer) bool {
	g := o.group
	return len(g.offers) > 1 && (k.ZoneSpread || k.ZoneAffine || k.ZoneAverse || !p.market.suitable(k).covers(g))
}
