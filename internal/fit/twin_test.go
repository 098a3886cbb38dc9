package fit_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// slowFits restates the rules of randomPod by counting afresh, where fit keeps its counts up to date.
func slowFits(c *fit.Cluster, p *model.Pod, n *fit.Node) bool {
	var used model.Resources
	for _, other := range n.Pods() {
		used = used.Add(other.Class.Requests)
	}
	ok := n.Open() && n.Model.Allocatable.Sub(used).Covers(p.Class.Requests)
	domain := func(n *fit.Node, key string) string {
		if key == hostKey {
			return string(n.Name)
		}
		return n.Model.Labels[key]
	}
	count := func(key string, match func(*model.Pod) bool) map[string]int {
		counts := map[string]int{}
		for _, n := range c.Nodes() {
			if !n.Removed() {
				counts[domain(n, key)] += len(slices.DeleteFunc(slices.Clone(n.Pods()), func(p *model.Pod) bool { return !match(p) }))
			}
		}
		return counts
	}
	named := func(app string) func(*model.Pod) bool { return func(p *model.Pod) bool { return p.Name == app } }
	for _, s := range p.Class.Spread {
		app := s.LabelSelector.MatchLabels["app"]
		counts := count(s.TopologyKey, named(app))
		here := counts[domain(n, s.TopologyKey)]
		if app == p.Name {
			here++
		}
		ok = ok && here-slices.Min(slices.Collect(maps.Values(counts))) <= 1
	}
	if a := p.Class.Affinity; a != nil && a.PodAffinity != nil {
		term := a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		app := term.LabelSelector.MatchLabels["app"]
		counts := count(term.TopologyKey, named(app))
		ok = ok && (counts[domain(n, term.TopologyKey)] > 0 || (app == p.Name && slices.Max(slices.Collect(maps.Values(counts))) == 0))
	}
	for _, key := range []string{hostKey, zoneKey} {
		ok = ok && count(key, func(other *model.Pod) bool { return repels(p, other, key) || repels(other, p, key) })[domain(n, key)] == 0
	}
	return ok
}

func repels(p, other *model.Pod, key string) bool {
	if a := p.Class.Affinity; a != nil && a.PodAntiAffinity != nil {
		term := a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		return term.TopologyKey == key && term.LabelSelector.MatchLabels["app"] == other.Name
	}
	return false
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomPod(random *rand.Rand) *model.Pod {
	app, key := oneOf(random, "web", "db", "cache"), oneOf(random, hostKey, hostKey, zoneKey)
	gpu := func(c *model.PodClass) { c.Requests = c.Requests.With("nvidia.com/gpu", 1) }
	plain := func(*model.PodClass) {}
	rule := oneOf(random, plain, plain, plain, gpu, spreads(app, key, corev1.DoNotSchedule), spreads(app, key, corev1.DoNotSchedule), avoids(app, key), joins(app, key))
	return pod(oneOf(random, "web", "db", "cache"), class(oneOf[int64](random, 100, 600), rule))
}

// Most pods here are never declared, so their selectors and resources come into play late.
func TestEditsAgreeWithCountingAfresh(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		var nodes []*model.Node
		for i := range 3 {
			n := node(fmt.Sprint("n", i), oneOf(random, "a", "b", "c"), randomPod(random))
			n.Allocatable = n.Allocatable.With("nvidia.com/gpu", int64(i))
			nodes = append(nodes, n)
		}
		c := fit.New(fit.Input{Nodes: nodes})
		var marks []fit.Mark
		var pictures []string
		for step := range 30 {
			switch n := oneOf(random, c.Nodes()...); random.IntN(9) {
			case 0:
				c.AddNode(template(oneOf(random, "a", "b", "c")))
			case 1:
				oneOf(random, c.Remove, c.Close, c.Reopen)(n)
			case 2:
				if len(n.Pods()) > 0 {
					c.Unplace(oneOf(random, n.Pods()...), n)
				}
			case 3:
				marks, pictures = append(marks, c.Mark()), append(pictures, picture(c))
			case 4:
				if last := len(marks) - 1; last >= 0 {
					c.Undo(marks[last])
					expect(t, fmt.Sprint("after undo, seed ", seed), picture(c), pictures[last])
					marks, pictures = marks[:last], pictures[:last]
				}
			default:
				c.PlaceMany(c.KindOf(randomPod(random)), n, 1+random.IntN(2))
			}
			p := randomPod(random)
			for _, n := range c.Nodes() {
				if got, want := c.HowMany(c.KindOf(p), n, 3), slowHowMany(c, p, n, 3); got != want {
					t.Fatalf("seed %d, step %d: %s takes %d, fit says %d: %v", seed, step, n.Name, want, got, c.Why(c.KindOf(p), n))
				}
			}
		}
	}
}

func slowHowMany(c *fit.Cluster, p *model.Pod, n *fit.Node, limit int) (count int) {
	defer c.Undo(c.Mark())
	for ; count < limit && n.Open() && slowFits(c, p, n); count++ {
		c.Place(p, n)
	}
	return count
}

func picture(c *fit.Cluster) (text string) {
	for _, n := range c.Nodes() {
		text += fmt.Sprintln(n.Name, n.Open(), n.Removed(), n.Free()[:fit.Pods+1], n.Pods())
	}
	return text
}
