package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// domain numbers the values of a topology key from 1.
type domain int32

const (
	unknownDomain domain = 0
	noDomain      domain = -1
)

// topology is a node label by which rules divide the cluster.
type topology struct {
	key     string
	index   int
	domains map[string]domain
}

func (c *Cluster) topology(key string) *topology {
	t := c.topologies[key]
	if t == nil {
		t = &topology{key: key, index: len(c.topologies), domains: map[string]domain{}}
		c.topologies[key] = t
	}
	return t
}

func (t *topology) domainOf(n *Node) domain {
	if t.index < len(n.domains) && n.domains[t.index] != unknownDomain {
		return n.domains[t.index]
	}
	for len(n.domains) <= t.index {
		n.domains = append(n.domains, unknownDomain)
	}
	d := noDomain
	if value, ok := n.label(t.key); ok {
		if d = t.domains[value]; d == unknownDomain {
			d = domain(len(t.domains) + 1)
			t.domains[value] = d
		}
	}
	n.domains[t.index] = d
	return d
}

// scope is the nodes that a spread constraint takes into account, and their domains.
type scope struct {
	scopeKey
	// required holds the topologies of all the pod's constraints: a node that lacks one counts for none.
	required []*topology
	// nodes has no zero entries, so its length is the number of domains.
	nodes map[domain]int32
}

type scopeKey struct {
	topology     *topology
	requiredKeys string
	// affinity and taints are nil where the constraint's policy ignores them.
	affinity, taints *check
}

func (c *Cluster) scopeOf(key scopeKey, required []*topology) *scope {
	if s := c.scopeByKey[key]; s != nil {
		return s
	}
	s := &scope{scopeKey: key, required: required, nodes: map[domain]int32{}}
	c.scopeByKey[key], c.scopes = s, append(c.scopes, s)
	for _, n := range c.nodes {
		if !n.removed {
			c.countNode(s, n, 1)
		}
	}
	if key.topology.key != corev1.LabelHostname {
		for _, n := range c.expected {
			c.countNode(s, n, 1)
		}
	}
	return s
}

func (c *Cluster) inScope(s *scope, n *Node) bool {
	for _, t := range s.required {
		if t.domainOf(n) == noDomain {
			return false
		}
	}
	return c.passes(s.affinity, n) && c.passes(s.taints, n)
}

func (c *Cluster) countNode(s *scope, n *Node, delta int) {
	if c.inScope(s, n) {
		bump(s.nodes, s.topology.domainOf(n), delta)
	}
}

// bump changes a count and gives the new one. It leaves no zero entry.
func bump[K comparable](counts map[K]int32, key K, delta int) int32 {
	count := counts[key] + int32(delta)
	if count == 0 {
		delete(counts, key)
	} else {
		counts[key] = count
	}
	return count
}

// census counts some pods by node. Counts by domain are derived on first use, and kept up to date from then on.
type census struct {
	byNode map[*Node]int32
	// origin is the nodes that had such pods before any edit.
	origin  []*Node
	tallies []*tally
}

// tally is a census by domain.
type tally struct {
	topology *topology
	// scope is nil if every node counts.
	scope *scope
	// pods has no zero entries.
	pods  map[domain]int32
	total int
	// wasSpread is set if the pods were in several domains before any edit.
	wasSpread bool
	// holding[n] is the number of domains with n pods, and no domain with pods has fewer than floor. Only a tally with a
	// scope keeps them.
	holding []int32
	floor   int32
}

func (c *Cluster) countIn(census *census, n *Node, delta int) {
	if census.byNode == nil {
		census.byNode = map[*Node]int32{}
	}
	if count := bump(census.byNode, n, delta); !c.built && count == 1 {
		census.origin = append(census.origin, n)
	}
	for _, t := range census.tallies {
		c.countInTally(t, n, delta)
	}
}

func (c *Cluster) tallyOf(census *census, topology *topology, scope *scope) *tally {
	for _, t := range census.tallies {
		if t.topology == topology && t.scope == scope {
			return t
		}
	}
	t := &tally{topology: topology, scope: scope, pods: map[domain]int32{}, floor: 1}
	for n, count := range census.byNode {
		c.countInTally(t, n, int(count))
	}
	t.wasSpread = slices.ContainsFunc(census.origin, func(n *Node) bool {
		return topology.domainOf(n) != topology.domainOf(census.origin[0])
	})
	census.tallies = append(census.tallies, t)
	return t
}

func (c *Cluster) countInTally(t *tally, n *Node, delta int) {
	d := t.topology.domainOf(n)
	if d == noDomain || (t.scope != nil && !c.inScope(t.scope, n)) {
		return
	}
	t.total += delta
	count := bump(t.pods, d, delta)
	if t.scope == nil {
		return
	}
	if before := count - int32(delta); before > 0 {
		t.holding[before]--
	}
	if count > 0 {
		for len(t.holding) <= int(count) {
			t.holding = append(t.holding, 0)
		}
		t.holding[count]++
		t.floor = min(t.floor, count)
	}
}

// at is the number of pods in the node's domain.
func (t *tally) at(n *Node) int {
	if t.total == 0 {
		return 0
	}
	return int(t.pods[t.topology.domainOf(n)])
}

// least is the number of pods in the scope's emptiest domain.
func (t *tally) least() int {
	if t.total == 0 || len(t.pods) < len(t.scope.nodes) {
		return 0
	}
	for t.holding[t.floor] == 0 {
		t.floor++
	}
	return int(t.floor)
}
