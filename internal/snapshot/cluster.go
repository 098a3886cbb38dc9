package snapshot

import (
	"errors"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/model"
)

// cluster is model.Cluster with each shared class and identity written once. Its fields hide the embedded ones of the same name.
type cluster struct {
	model.Cluster
	Classes      []model.PodClass
	Identities   []model.Identity
	Nodes        []node
	Pending      []pod
	DaemonSets   []pod
	Budgets      []budget
	Quotas       []quota
	Reservations []reservation
}

type pod struct {
	model.Pod
	Class    int `json:"class"`
	Identity int `json:"identity"`
}

type node struct {
	model.Node
	Pods []pod `json:"pods,omitempty"`
}

type budget struct {
	model.Budget
	Selector selector
}

type quota struct {
	model.Quota
	Selector selector
}

type reservation struct {
	model.Reservation
	Sets []podSet
}

type podSet struct {
	Pod   pod
	Count int
}

// selector is a label selector's text; null selects nothing.
type selector *string

func packSelector(s labels.Selector) selector {
	if _, selects := s.Requirements(); !selects {
		return nil
	}
	return new(s.String())
}

// table numbers the values that pointers share.
type table[T any] struct {
	values  []T
	numbers map[*T]int
}

func (t *table[T]) number(value *T) int {
	n, known := t.numbers[value]
	if !known {
		n = len(t.values)
		t.values, t.numbers[value] = append(t.values, *value), n
	}
	return n
}

func convertAll[A, B any](from []A, convert func(A) B) []B {
	if len(from) == 0 {
		return nil
	}
	to := make([]B, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

func pack(c *model.Cluster) cluster {
	classes := table[model.PodClass]{numbers: map[*model.PodClass]int{}}
	identities := table[model.Identity]{numbers: map[*model.Identity]int{}}
	packPod := func(p *model.Pod) pod { return pod{*p, classes.number(p.Class), identities.number(p.Identity)} }
	packed := cluster{
		Cluster: *c, Pending: convertAll(c.Pending, packPod), DaemonSets: convertAll(c.DaemonSets, packPod),
		Nodes:   convertAll(c.Nodes, func(n *model.Node) node { return node{*n, convertAll(n.Pods, packPod)} }),
		Budgets: convertAll(c.Budgets, func(b *model.Budget) budget { return budget{*b, packSelector(b.Selector)} }),
		Quotas:  convertAll(c.Quotas, func(q *model.Quota) quota { return quota{*q, packSelector(q.Selector)} }),
		Reservations: convertAll(c.Reservations, func(r *model.Reservation) reservation {
			return reservation{*r, convertAll(r.Sets, func(s model.PodSet) podSet { return podSet{packPod(s.Pod), s.Count} })}
		}),
	}
	packed.Classes, packed.Identities = classes.values, identities.values
	return packed
}

func (c *cluster) unpack() (*model.Cluster, error) {
	var fault error
	unpackPod := func(p pod) *model.Pod {
		if p.Class < 0 || p.Class >= len(c.Classes) || p.Identity < 0 || p.Identity >= len(c.Identities) {
			fault = errors.New("a pod refers to a class or identity that is not there")
			return nil
		}
		p.Pod.Class, p.Pod.Identity = &c.Classes[p.Class], &c.Identities[p.Identity]
		return &p.Pod
	}
	unpackSelector := func(text selector) labels.Selector {
		if text == nil {
			return labels.Nothing()
		}
		parsed, err := labels.Parse(*text)
		fault = errors.Join(fault, err)
		return parsed
	}
	whole := c.Cluster
	whole.Pending, whole.DaemonSets = convertAll(c.Pending, unpackPod), convertAll(c.DaemonSets, unpackPod)
	whole.Nodes = convertAll(c.Nodes, func(n node) *model.Node {
		n.Node.Pods = convertAll(n.Pods, unpackPod)
		return &n.Node
	})
	whole.Budgets = convertAll(c.Budgets, func(b budget) *model.Budget {
		b.Budget.Selector = unpackSelector(b.Selector)
		return &b.Budget
	})
	whole.Quotas = convertAll(c.Quotas, func(q quota) *model.Quota {
		q.Quota.Selector = unpackSelector(q.Selector)
		return &q.Quota
	})
	whole.Reservations = convertAll(c.Reservations, func(r reservation) *model.Reservation {
		r.Reservation.Sets = convertAll(r.Sets, func(s podSet) model.PodSet { return model.PodSet{Pod: unpackPod(s.Pod), Count: s.Count} })
		return &r.Reservation
	})
	return &whole, fault
}
