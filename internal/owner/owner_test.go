package owner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

var start = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// world is cluster prod, with one node in group system, and an empty, untagged group g to be judged.
type world struct {
	model.Sources
	settings  model.Settings
	system, g *model.GroupFacts
	now       time.Time
}

func newWorld() *world {
	w := &world{settings: model.DefaultSettings(), now: start}
	w.system = &model.GroupFacts{
		Name: "system", ARN: "arn:system", Tags: map[string]string{"kubernetes.io/cluster/prod": "owned"},
		Instances: []model.Instance{{ID: "i-system", Lifecycle: "InService"}},
	}
	w.g = &model.GroupFacts{Name: "g", ARN: "arn:g", Max: 5, Tags: map[string]string{}, Template: model.Template{ID: "lt:1"}}
	w.Sources = model.Sources{
		Cluster:   &model.Cluster{Endpoint: "https://10.100.0.1:443", Authorities: []string{"ours"}},
		Inventory: &model.Inventory{Groups: []*model.GroupFacts{w.g, w.system}}, State: model.NewState(),
	}
	return w.node("i-system")
}

func (w *world) judge() *owner.Verdicts { return owner.Judge(&w.Sources, &w.settings, w.now) }

func (w *world) do(edit func()) *world { edit(); return w }

func (w *world) node(id model.InstanceID) *world {
	return w.do(func() {
		w.Cluster.Nodes = append(w.Cluster.Nodes, &model.Node{Name: model.NodeName(id), Kind: model.KindEC2, Instance: id})
	})
}

func (w *world) tag(tags ...string) *world {
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		w.g.Tags[key] = value
	}
	return w
}

func (w *world) ours() *world { return w.tag("kubernetes.io/cluster/prod=owned") }

func (w *world) boot(b model.Bootstrap) *world { return w.do(func() { w.g.Template.Bootstrap = b }) }

func (w *world) authority(a string) *world { return w.boot(model.Bootstrap{Authorities: []string{a}}) }

// instance adds a member whose launch time davit may not read.
func (w *world) instance(id model.InstanceID) *world {
	return w.do(func() {
		w.g.Instances = append(w.g.Instances, model.Instance{ID: id, Lifecycle: "InService", Template: w.g.Template.ID})
	})
}

func (w *world) aged(age time.Duration) *world {
	return w.do(func() { w.g.Instances[len(w.g.Instances)-1].Launched = w.now.Add(-age) })
}

func (w *world) slot(id model.InstanceID) *world {
	return w.do(func() { w.State.Slots = append(w.State.Slots, &model.Slot{Group: "g", Instance: id}) })
}

// look is one pass of the controller, after which time goes by.
func (w *world) look(then time.Duration) *world {
	owner.Remember(&w.Sources, &w.settings, w.now)
	return w.do(func() { w.now = w.now.Add(then) })
}

func (w *world) restart() *world { return w.do(func() { w.State.Sighted = model.Sighting{} }) }

// proven has had a Node, and is empty again.
func (w *world) proven() *world {
	w.instance("i-old").node("i-old").look(time.Hour)
	w.g.Instances, w.Cluster.Nodes = nil, w.Cluster.Nodes[:1]
	return w
}

func (w *world) named() *world { return w.do(func() { w.g.Named = &model.Bounds{Max: 5} }) }

func (w *world) endpoints(ours, theirs string) *world {
	w.Cluster.Endpoint = ours
	return w.boot(model.Bootstrap{Endpoint: theirs})
}

const (
	eksA = "https://AAAA.gr7.us-east-1.eks.amazonaws.com"
	eksB = "https://BBBB.gr7.us-east-1.eks.amazonaws.com"
)

func verdictCases() map[model.Code]map[string]*world {
	w := newWorld
	remade, nicknamed, karpenter := w().proven(), w(), w().instance("i-1").node("i-1")
	remade.g.ARN = "arn:g2"
	nicknamed.system.Tags["k8s.io/cluster-autoscaler/blue"] = "owned"
	karpenter.Cluster.Nodes[1].Kind = model.KindKarpenter
	unread := w().ours()
	unread.g.Unread = true
	return map[model.Code]map[string]*world{
		owner.CodeHasNode: {
			"no tags":                w().instance("i-1").node("i-1"),
			"outweighs a stranger":   w().instance("i-1").node("i-1").instance("i-2").aged(time.Hour),
			"outweighs an authority": w().authority("theirs").instance("i-1").node("i-1"),
		},
		owner.CodeOtherCluster: {
			"another's tag":            w().tag("eks:cluster-name=dev", "k8s.io/cluster-autoscaler/enabled=true"),
			"both tags":                w().ours().tag("kubernetes.io/cluster/dev=shared"),
			"both discovery tags":      w().tag("k8s.io/cluster-autoscaler/prod", "k8s.io/cluster-autoscaler/dev"),
			"named by --nodes":         w().named().tag("KubernetesCluster=dev"),
			"retagged since its proof": w().proven().tag("k8s.io/cluster/dev=owned"),
			"same name, other CA":      w().ours().authority("theirs"),
			"same name, other API":     w().ours().endpoints(eksA, eksB),
			"user data names another":  w().ours().boot(model.Bootstrap{ClusterName: "dev"}),
		},
		owner.CodeStrangers: {
			"old by launch time":   w().ours().instance("i-1").aged(time.Hour),
			"old by watching":      w().ours().instance("i-1").look(15 * time.Minute),
			"despite user data":    w().authority("ours").instance("i-1").aged(time.Hour),
			"despite an old proof": w().proven().instance("i-1").look(15 * time.Minute),
		},
		owner.CodeAwaitingNode: {
			"a Karpenter Node":      karpenter,
			"tags, first look":      w().ours().instance("i-1"),
			"tags, still undated":   w().ours().instance("i-1").look(14 * time.Minute),
			"--nodes, first look":   w().named().instance("i-1"),
			"came while davit down": w().proven().restart().instance("i-1"),
			"more than it launched": w().ours().slot("").instance("i-1").instance("i-2"),
		},
		owner.CodeUserData: {
			"authority":          w().authority("ours"),
			"undated instances":  w().authority("ours").instance("i-1"),
			"endpoint, any case": w().endpoints(strings.ToLower(eksA)+":443", eksA),
		},
		owner.CodeProvenBefore: {"empty": w().proven().restart(), "saw the instance come": w().proven().instance("i-1").look(time.Minute)},
		owner.CodeTagged: {
			"empty":                      w().ours(),
			"a service IP is no witness": w().ours().endpoints("https://10.100.0.1", eksB),
			"young by launch time":       w().ours().instance("i-1").aged(time.Minute),
			"davit launched it":          w().ours().slot("i-1").instance("i-1").look(time.Hour),
			"davit asked for it":         w().ours().slot("").instance("i-1"),
			"our own discovery word":     nicknamed.ours().tag("k8s.io/cluster-autoscaler/blue"),
		},
		owner.CodeNamed:  {"no tags": w().named()},
		owner.CodeUnread: {"tags alone": unread},
		owner.CodeUnproven: {
			"shared discovery tags": w().tag("k8s.io/cluster-autoscaler/enabled=true", "team=x"),
			"made anew":             remade,
			"the same service IP":   w().endpoints("https://10.100.0.1", "https://10.100.0.1"),
		},
	}
}

func TestVerdicts(t *testing.T) {
	for want, cases := range verdictCases() {
		for name, w := range cases {
			t.Run(string(want)+"/"+name, func(t *testing.T) {
				v := w.judge()
				if got := v.Ownership("g").Reason; got.Code != want {
					t.Fatalf("got %s: %s", got.Code, got)
				}
				ours := strings.HasPrefix(string(want), "Owned")
				if proof, ok := v.Proof("g"); ok != ours || proof.Valid() != ours || (len(v.Findings) == 0) != ours {
					t.Errorf("proof %t, findings %v", ok, v.Findings)
				}
				if _, ok := v.Proof("system"); !ok {
					t.Error("the cluster's own group lost its proof")
				}
			})
		}
	}
}

func TestMayEnd(t *testing.T) {
	joined := func() *world { return newWorld().instance("i-1").node("i-1") }
	version := func(w *world, id string) *world { return w.do(func() { w.g.Template.ID = id }) }
	deleted := version(joined(), "lt:2").instance("i-2").node("i-2").look(time.Minute)
	deleted.Cluster.Nodes = deleted.Cluster.Nodes[:2]
	fixed := version(joined(), "lt:2").authority("ours").instance("i-2").look(time.Minute)
	for name, c := range map[string]struct {
		w    *world
		want bool
	}{
		"its version has joined":      {joined().instance("i-2"), true},
		"an unknown version":          {version(joined(), "lt:2").instance("i-2"), false},
		"davit launched it":           {version(joined(), "lt:2").slot("i-2").instance("i-2"), true},
		"its user data names us":      {version(joined(), "lt:2").authority("ours").instance("i-2"), true},
		"its user data once named us": {version(fixed, "lt:3"), true},
		"it was a Node":               {deleted, true},
		"contrary evidence":           {joined().authority("theirs").slot("i-2").instance("i-2"), false},
		"an unproven group":           {newWorld().slot("i-2").instance("i-2"), false},
	} {
		if got := c.w.judge().MayEnd("g", c.w.g.Instances[len(c.w.g.Instances)-1]); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestClusterName(t *testing.T) {
	noNodes := func(w *world) { w.Cluster.Nodes, w.system.Instances = nil, nil }
	flag := func(w *world) { w.settings.ClusterName = "flag" }
	discovery := func(w *world) {
		w.settings.Discovery.Tags = map[string]string{"k8s.io/cluster-autoscaler/enabled": "", "k8s.io/cluster-autoscaler/found": ""}
	}
	label := func(w *world) { w.Cluster.Nodes[0].Labels = map[string]string{"alpha.eksctl.io/cluster-name": "label"} }
	twoTags := func(w *world) { w.system.Tags["kubernetes.io/cluster/flag"] = "shared" }
	look := func(w *world) { w.look(0) }
	userData := func(w *world) { w.boot(model.Bootstrap{ClusterName: "booted", Authorities: []string{"ours"}}) }
	for i, c := range []struct {
		edits     []func(*world)
		want      string
		disagrees bool
	}{
		{nil, "prod", false},
		{[]func(*world){flag}, "prod", true},
		{[]func(*world){discovery}, "prod", true},
		{[]func(*world){label}, "label", false},
		{[]func(*world){twoTags}, "", false},
		{[]func(*world){twoTags, flag}, "flag", false},
		{[]func(*world){noNodes}, "", false},
		{[]func(*world){noNodes, discovery}, "found", false},
		{[]func(*world){noNodes, discovery, flag}, "flag", true},
		{[]func(*world){noNodes, discovery, userData}, "booted", true},
		{[]func(*world){look, noNodes, flag}, "prod", true},
	} {
		w := newWorld()
		for _, edit := range c.edits {
			edit(w)
		}
		v := w.judge()
		if disagrees := len(v.Findings) > 0 && v.Findings[0].Code == owner.CodeNameDisagrees; v.ClusterName != c.want || disagrees != c.disagrees {
			t.Errorf("case %d: name %q, findings %v", i, v.ClusterName, v.Findings)
		}
	}
}

func TestProofNamesOnlyMembers(t *testing.T) {
	proof, _ := newWorld().instance("i-1").node("i-1").judge().Proof("g")
	if proof.Group() != "g" || !proof.Has("i-1") || proof.Has("i-system") {
		t.Errorf("wrong proof %+v", proof)
	}
	if zero := (owner.Proof{}); zero.Valid() || zero.Has("i-1") || zero.Group() != "" {
		t.Error("a proof came from nowhere")
	}
}

func TestGiveUp(t *testing.T) {
	consent := owner.Consent{Group: "g"}
	for name, w := range map[string]*world{
		"instances": newWorld().instance("i-1"), "a cluster tag": newWorld().ours(), "user data": newWorld().boot(model.Bootstrap{ClusterName: "dev"}),
	} {
		if scratch, err := owner.GiveUp(w.g, consent); err == nil || scratch.Proof(w.g).Valid() {
			t.Errorf("a group with %s was taken", name)
		}
	}
	if _, err := owner.GiveUp(newWorld().g, owner.Consent{Group: "h"}); err == nil {
		t.Error("a wrong confirmation was taken")
	}
	scratch, err := owner.GiveUp(newWorld().g, consent)
	if err != nil || !scratch.Proof(newWorld().instance("i-1").g).Has("i-1") || scratch.Proof(newWorld().system).Valid() {
		t.Errorf("a scratch proof must follow its own group and no other: %v", err)
	}
}

// FuzzTags checks that no further tag makes another cluster's group ours.
func FuzzTags(f *testing.F) {
	f.Add("kubernetes.io/cluster/prod", "owned")
	f.Add("eks:cluster-name", "prod")
	f.Add("k8s.io/cluster-autoscaler/", "")
	f.Fuzz(func(t *testing.T, key, value string) {
		w := newWorld().tag("kubernetes.io/cluster/dev=owned")
		w.g.Tags[key] = value
		if _, ours := w.judge().Proof("g"); ours {
			t.Errorf("the tag %q=%q made it ours", key, value)
		}
	})
}
