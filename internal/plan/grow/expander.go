package grow

import (
	"hash/fnv"
	"math"
	"regexp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// expander turns the --expander chain into ranks. The names before the first that means "cheapest" make tiers: a pod
// goes to the best tier that can serve it, whatever the price. The names after it choose among equal prices.
type expander struct {
	snapshot      *model.Snapshot
	before, after []string
	byMarket      bool
	balance       bool
	// patterns is the priority expander's, the highest priority first; empty unless it is in the chain.
	patterns []pattern
}

type pattern struct {
	*regexp.Regexp
	priority int
}

func newExpander(snapshot *model.Snapshot, settings *model.Settings) *expander {
	chain := settings.ScaleUp.Expanders
	e := &expander{snapshot: snapshot, before: chain, balance: settings.ScaleUp.BalanceSimilar}
	if at := slices.IndexFunc(chain, func(name string) bool { return name == "price" || name == "least-waste" }); at >= 0 {
		e.before, e.after, e.byMarket = chain[:at], chain[at+1:], chain[at] == "price"
	}
	if slices.Contains(chain, "priority") {
		for _, tier := range snapshot.Cluster.Priorities {
			for _, text := range tier.Patterns {
				if compiled, err := regexp.Compile(text); err == nil {
					e.patterns = append(e.patterns, pattern{compiled, tier.Priority})
				}
			}
		}
	}
	return e
}

func (e *expander) cost(o *model.Offering) model.Price {
	if e.byMarket {
		return o.Price
	}
	return o.ListPrice
}

func (e *expander) refusesAll() bool {
	return e.snapshot.Ranking != nil && len(e.snapshot.Ranking) == 0 && (slices.Contains(e.before, "grpc") || slices.Contains(e.after, "grpc"))
}

// rank sets each offer's tier and tiebreak for these pods.
func (m *market) rank(batches []*batch) {
	for i, rank := range m.ranks(m.expander.before, batches) {
		m.offers[i].tier = rank
	}
	for i, rank := range m.ranks(m.expander.after, batches) {
		m.offers[i].tiebreak = rank
	}
}

// ranks orders the offers by a chain of names; nil for an empty chain.
func (m *market) ranks(chain []string, batches []*batch) []int {
	if len(chain) == 0 {
		return nil
	}
	scores := make([][]float64, len(m.offers))
	for _, name := range chain {
		score := m.scorer(name, batches)
		for i, o := range m.offers {
			scores[i] = append(scores[i], score(o))
		}
	}
	sorted := slices.SortedFunc(slices.Values(scores), slices.Compare)
	ranks := make([]int, len(scores))
	for i, score := range scores {
		ranks[i], _ = slices.BinarySearchFunc(sorted, score, slices.Compare)
	}
	return ranks
}

// scorer rates offers as one expander does; lower is better.
func (m *market) scorer(name string, batches []*batch) func(*offer) float64 {
	switch name {
	case "priority":
		return func(o *offer) float64 { return -float64(m.expander.priorityOf(o.Group)) }
	case "grpc":
		return func(o *offer) float64 { return float64(trueFirst(slices.Contains(m.snapshot.Ranking, o.Group), false)) }
	case "most-pods":
		return func(o *offer) float64 {
			pods, _ := m.served(o, batches)
			return -float64(len(pods))
		}
	case "least-nodes":
		return func(o *offer) float64 {
			pods, nodes := m.served(o, batches)
			return float64(nodes) / float64(max(len(pods), 1))
		}
	case "random":
		return func(o *offer) float64 { return m.expander.lot(o, batches[0].Pods[0]) }
	case "price":
		return func(o *offer) float64 { return float64(o.Price) }
	}
	return func(o *offer) float64 { return float64(o.ListPrice) }
}

// priorityOf puts the groups that no pattern matches last.
func (e *expander) priorityOf(group model.GroupName) int {
	if at := slices.IndexFunc(e.patterns, func(p pattern) bool { return p.MatchString(string(group)) }); at >= 0 {
		return e.patterns[at].priority
	}
	return math.MinInt32
}

// Priority is a group's priority in the priority expander; it is the same for all groups while that is off.
func (p *Planner) Priority(group model.GroupName) int { return p.shop().expander.priorityOf(group) }

// lot draws a number for an offer's group from a pod's UID. Groups that are to be balanced draw together.
func (e *expander) lot(o *offer, pod *model.Pod) float64 {
	name := string(o.Group)
	if e.balance {
		name = string(o.Type)
	}
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name + "/" + pod.Ref() + "/" + string(pod.UID))) // a hash never fails
	return float64(hash.Sum64() * 0x9e3779b97f4a7c15 >> 11)
}

// served is the pods that an offer's group could take, and about how many nodes they would fill.
func (m *market) served(o *offer, batches []*batch) (pods []*model.Pod, nodes int) {
	filled := 0.0
	for _, b := range batches {
		copies := o.room.Holds(b.Kind.Requests)
		if b.Kind.PerHost > 0 {
			copies = min(copies, b.Kind.PerHost)
		}
		suitable := m.suitable(b.Kind)
		if copies > 0 && slices.ContainsFunc(o.group.offers, suitable.has) {
			pods, filled = append(pods, b.Pods...), filled+float64(len(b.Pods))/float64(copies)
		}
	}
	return pods, int(math.Ceil(filled - 1e-9))
}

// Option is what one group could do for the pending pods, as an outside expander is told it.
type Option struct {
	Offering *model.Offering
	Pods     []*model.Pod
	// Nodes is an estimate.
	Nodes int
}

// Options lists the groups that could grow for the pending pods that have no room. It takes the place of Serve.
func (p *Planner) Options() []Option {
	batches := p.seat(p.batches(slices.Concat(p.pending().due, p.displaced())), anyNode)
	if len(batches) == 0 {
		return nil
	}
	m := p.shop()
	var options []Option
	for _, g := range m.groups {
		at := slices.IndexFunc(g.offers, func(o *offer) bool {
			return g.NoGrowth == nil && o.Blocked == nil && pack.Affordable(o.uses, m.left) > 0
		})
		if at < 0 {
			continue
		}
		if pods, nodes := m.served(g.offers[at], batches); nodes > 0 {
			options = append(options, Option{g.offers[at].Offering, pods, min(nodes, pack.Affordable(g.offers[at].uses, m.left))})
		}
	}
	return options
}
