package fit

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// check is a rule that looks at a node alone, and not at what runs there. Classes that state it alike share one.
type check struct {
	id int
	// test adds its reasons to why, unless that is nil.
	test func(n *Node, why *reasons) bool
	// byName is set if the rule tells nodes of one shape apart.
	byName bool
	// verdicts is by shape.
	verdicts   []verdict
	generation int32
}

type verdict uint8

const (
	untried verdict = iota
	passed
	failed
)

// shapeID is shared by the nodes that no check can tell apart but by name. It holds for one generation.
type shapeID struct{ generation, index int32 }

// shapeIndex numbers node shapes. A shape has only the labels that checks read, so one more starts a new generation.
type shapeIndex struct {
	generation int32
	keys       []string
	indexes    map[string]int32
	checks     map[string]*check
}

func newShapeIndex() shapeIndex {
	return shapeIndex{generation: 1, indexes: map[string]int32{}, checks: map[string]*check{}}
}

// reads notes that a check reads a label.
func (x *shapeIndex) reads(ch *check, key string) {
	if key == corev1.LabelHostname {
		ch.byName = true
	} else if !slices.Contains(x.keys, key) {
		x.keys = append(x.keys, key)
		x.generation++
		clear(x.indexes)
	}
}

func (x *shapeIndex) readsTerms(ch *check, terms []corev1.NodeSelectorTerm) {
	for _, term := range terms {
		ch.byName = ch.byName || len(term.MatchFields) > 0
		for _, r := range term.MatchExpressions {
			x.reads(ch, r.Key)
		}
	}
}

// intern finds the check with this text, or has a new one filled in.
func (x *shapeIndex) intern(text []byte, fill func(*check)) *check {
	ch := x.checks[string(text)]
	if ch == nil {
		ch = &check{id: len(x.checks)}
		fill(ch)
		x.checks[string(text)] = ch
	}
	return ch
}

func (c *Cluster) shapeOf(n *Node) int32 {
	x := &c.shapes
	if n.shape.generation == x.generation {
		return n.shape.index
	}
	m := n.Model
	text := strconv.AppendBool(strconv.AppendBool(make([]byte, 0, 256), m.Unschedulable), n.planned())
	for _, key := range x.keys {
		value, ok := m.Labels[key]
		text = appendText(strconv.AppendBool(text, ok), value)
	}
	for i := range m.Taints {
		if t := &m.Taints[i]; barsPods(t) {
			text = appendText(text, t.Key, t.Value, string(t.Effect))
		}
	}
	text = appendText(append(text, '|'), m.DeclaredFeatures...)
	text = appendText(append(text, '|'), m.CSIDrivers...)
	index, ok := x.indexes[string(text)]
	if !ok {
		index = int32(len(x.indexes))
		x.indexes[string(text)] = index
	}
	n.shape = shapeID{x.generation, index}
	return index
}

// passes runs a check, once for each shape. A nil check passes every node.
func (c *Cluster) passes(ch *check, n *Node) bool {
	if ch == nil {
		return true
	}
	if ch.byName {
		return ch.test(n, nil)
	}
	if ch.generation != c.shapes.generation {
		ch.generation, ch.verdicts = c.shapes.generation, nil
	}
	shape := int(c.shapeOf(n))
	for len(ch.verdicts) <= shape {
		ch.verdicts = append(ch.verdicts, untried)
	}
	if ch.verdicts[shape] == untried {
		ch.verdicts[shape] = passed
		if !ch.test(n, nil) {
			ch.verdicts[shape] = failed
		}
	}
	return ch.verdicts[shape] == passed
}

func (c *Cluster) passesAll(checks []*check, n *Node) bool {
	for _, ch := range checks {
		if !c.passes(ch, n) {
			return false
		}
	}
	return true
}
