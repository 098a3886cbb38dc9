package scheduler

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

var (
	cases     = flag.Int("cases", 20000, "how many times to put a pod to a cluster")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first cluster")
)

func TestFitAgreesWithTheScheduler(t *testing.T) {
	r := &run{T: t, oracle: newOracle(t), coverage: newCoverage()}
	for r.seed = *firstSeed; r.cases < *cases; r.seed++ {
		newTrial(r).play()
	}
	t.Logf("no disagreement in %d cases (%d pods against nodes) on %d clusters", r.cases, r.answers, r.seed-*firstSeed)
	for _, name := range r.coverage.names() {
		o := r.coverage[name]
		t.Logf("%-30s accepted %7d  refused %7d", name, o.accepted, o.refused)
		if o.accepted == 0 || o.refused == 0 {
			t.Errorf("the sample does not show %s both accepting and refusing; raise -cases", name)
		}
	}
}

type run struct {
	*testing.T
	oracle         *oracle
	coverage       coverage
	seed           uint64
	cases, answers int
}

// subject is one pod as its author, the scheduler and davit see it.
type subject struct {
	template *corev1.PodTemplateSpec
	pod      *corev1.Pod
	model    *model.Pod
	// without holds the pod less each rule that it has.
	without map[string]*corev1.Pod
}

// state is what an undo restores on the scheduler's side.
type state struct {
	world
	nodes   map[string]*fit.Node
	seated  map[string]*subject
	waiting []*subject
}

func (s state) clone() state {
	return state{s.world.clone(), maps.Clone(s.nodes), maps.Clone(s.seated), slices.Clone(s.waiting)}
}

// trial makes the same edits to one cluster in davit and in the scheduler, and asks both after each.
type trial struct {
	*run
	state
	g       *generator
	cluster *fit.Cluster
	daemons []*appsv1.DaemonSet
	// settled holds the claims that were in use from the start: shared device claims, and the volumes of running pods.
	settled map[types.UID]bool
	history []string
}

func newTrial(r *run) *trial {
	g := newGenerator(r.seed)
	t := &trial{run: r, g: g, settled: map[types.UID]bool{}, state: state{nodes: map[string]*fit.Node{}, seated: map[string]*subject{}}}
	for i := range 1 + g.IntN(realNodes) {
		t.machines = append(t.machines, g.machine(false).named("node"+strconv.Itoa(i)))
	}
	var starters []*subject
	count := g.IntN(4 * len(t.machines))
	if g.focused {
		count = 4 * len(t.machines)
	}
	for range count {
		starters = append(starters, t.newSubject())
	}
	for range 5 {
		t.waiting = append(t.waiting, t.newSubject())
	}
	t.objects = g.objects
	for _, s := range starters {
		t.start(s)
	}
	for _, object := range t.objects {
		switch o := object.(type) {
		case *resourcev1.ResourceClaim:
			t.settled[o.UID] = o.Status.Allocation != nil && len(o.OwnerReferences) == 0
		case *corev1.PersistentVolumeClaim:
			t.settled[o.UID] = len(o.OwnerReferences) > 0 && t.seated[o.OwnerReferences[0].Name] != nil
		}
	}
	t.addNominees()
	t.addDaemonSets()
	t.convert()
	return t
}

func (t *trial) newSubject() *subject {
	namespace, name := pick(t.g, "red", "red", "red", "red", "green", "blue"), t.g.name("pod")
	template := t.g.template(namespace, name)
	return &subject{template: template, pod: admit(namespace, name, template)}
}

// start runs a pod on some node. Unless it needs devices it need not fit there: real clusters break their rules too.
func (t *trial) start(s *subject) {
	node := pick(t.g, t.machines...).node.Name
	var allocated []*resourcev1.ResourceClaim
	if t.g.on[themeDevices] {
		t.oracle.load(&t.world)
		cycle := t.oracle.begin(s.pod)
		if !cycle.filter(node).IsSuccess() {
			return
		}
		allocated = cycle.reserve(node)
	}
	t.bind(s.pod, node, allocated)
	pod := t.running[len(t.running)-1]
	if t.g.chance(10) {
		pod.DeletionTimestamp = ptr.To(metav1.Unix(1, 0))
	}
	if t.g.has(themeRequests, 20) {
		t.g.resize(pod)
	}
	t.seated[pod.Name] = s
}

func (t *trial) addNominees() {
	for t.g.has(themeNominees, 60) {
		spec := corev1.PodSpec{Containers: []corev1.Container{t.g.container("main")}, Priority: ptr.To[int32](1000)}
		spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: t.g.quantity("1", "1930m")}}
		t.g.ports(&spec)
		pod := admit("nominees", t.g.name("nominee"), &corev1.PodTemplateSpec{Spec: spec})
		pod.Status.NominatedNodeName = pick(t.g, t.machines...).node.Name
		t.nominees = append(t.nominees, pod)
	}
}

func (t *trial) addDaemonSets() {
	for range t.g.IntN(3) {
		set := &appsv1.DaemonSet{ObjectMeta: meta("red", t.g.name("daemon"))}
		set.Spec.Template.Labels = t.g.labels()
		spec := &set.Spec.Template.Spec
		spec.Containers, spec.Affinity = []corev1.Container{t.g.container("main")}, &corev1.Affinity{}
		delete(spec.Containers[0].Resources.Limits, gpu)
		t.g.ports(spec)
		t.g.nodeRules(spec)
		t.daemons = append(t.daemons, set)
	}
}

// convert builds davit's side.
func (t *trial) convert() {
	converter, lookup := convert.New(model.DefaultSettings().Pods), convert.NewLookup()
	for _, object := range t.objects {
		lookup.Put(object)
	}
	in := fit.Input{Surroundings: lookup.Surroundings()}
	for _, m := range t.machines {
		node := convert.Node(m.node, m.csi, m.slices)
		for _, pod := range t.running {
			if pod.Spec.NodeName == m.node.Name {
				node.Pods = append(node.Pods, converter.Pod(pod, lookup))
			}
		}
		in.Nodes = append(in.Nodes, node)
	}
	for _, s := range t.waiting {
		gated := t.oracle.gated(s.pod)
		if converter.Serves(s.pod) == gated {
			t.Fatalf("seed %d: gated is %t, and so is Serves: %s", t.seed, gated, must(json.Marshal(s.pod)))
		}
		t.coverage["scheduling gates"].note(!gated, gated)
		pod := converter.Pod(s.pod, lookup)
		if pod.Claims == nil && t.g.chance(50) {
			pod = converter.Template(s.pod.Namespace, s.pod.Name, s.template, lookup)
		}
		in.Pending = append(in.Pending, pod)
	}
	for _, pod := range t.nominees {
		in.Pending = append(in.Pending, converter.Pod(pod, lookup))
	}
	for _, set := range t.daemons {
		in.DaemonSets = append(in.DaemonSets, converter.DaemonSet(set, lookup))
	}
	if t.g.chance(20) {
		in = throughASnapshot(in)
	}
	for _, s := range t.waiting {
		s.model = in.Pending[slices.IndexFunc(in.Pending, func(p *model.Pod) bool { return p.Name == s.pod.Name })]
	}
	t.cluster = fit.New(in)
	for _, n := range t.cluster.Nodes() {
		t.nodes[string(n.Name)] = n
		for _, pod := range n.Model.Pods {
			t.seated[pod.Name].model = pod
		}
	}
}

// throughASnapshot saves the input as a snapshot file and reads it back.
func throughASnapshot(in fit.Input) fit.Input {
	var file bytes.Buffer
	cluster := &model.Cluster{Nodes: in.Nodes, Pending: in.Pending, DaemonSets: in.DaemonSets, Surroundings: in.Surroundings}
	sources := model.Sources{Cluster: cluster, Inventory: &model.Inventory{}, State: model.NewState()}
	must(0, snapshot.Write(&file, &snapshot.Saved{At: time.Unix(1, 0), Sources: sources}))
	cluster = must(snapshot.Decode(file.Bytes())).Sources.Cluster
	return fit.Input{Nodes: cluster.Nodes, Pending: cluster.Pending, DaemonSets: cluster.DaemonSets, Surroundings: cluster.Surroundings}
}

func (t *trial) play() {
	t.askAll()
	var undo func()
	for range 6 {
		if undo == nil && t.g.chance(30) {
			mark, saved := t.cluster.Mark(), t.clone()
			t.note("mark")
			undo = func() {
				t.cluster.Undo(mark)
				t.state = saved
				t.note("undo")
			}
		}
		pick(t.g, t.addNode, t.addNode, t.place, t.place, t.place, t.placeMany, t.unplace, t.removeNode)()
		if undo != nil && t.g.chance(40) {
			t.askAll()
			undo()
			undo = nil
		}
		t.askAll()
	}
}

func (t *trial) note(format string, args ...any) {
	t.history = append(t.history, fmt.Sprintf(format, args...))
}

// askAll puts some waiting pods to every node. Leaving some out has davit build its counts at different points.
func (t *trial) askAll() {
	t.oracle.load(&t.world)
	for _, s := range t.waiting {
		if len(t.machines) == 0 || t.g.chance(50) {
			continue
		}
		kind, cycle, answers := t.cluster.KindOf(s.model), t.oracle.begin(s.pod), map[string]*fwk.Status{}
		for _, m := range t.machines {
			status, node := cycle.filter(m.node.Name), t.nodes[m.node.Name]
			fits, why := t.cluster.Fits(kind, node), t.cluster.Why(kind, node)
			if fits != status.IsSuccess() || fits != (len(why) == 0) || (fits && node.Added && !t.cluster.Admits(kind, node.Model)) {
				t.Fatalf("seed %d, after %q, %s on %s\nscheduler: %v\ndavit: %t %v\npod: %s\nnode: %s",
					t.seed, t.history, s.pod.Name, m.node.Name, status, fits, why, must(json.Marshal(s.pod)), must(json.Marshal(m.node)))
			}
			answers[m.node.Name] = status
		}
		t.coverage.note(t.oracle, &t.world, s, answers)
		t.cases, t.answers = t.cases+1, t.answers+len(answers)
	}
}

func (t *trial) addNode() {
	shape := t.g.machine(true)
	// As for a learned shape, the template's devices are those of some other node.
	sample := shape.named("sample")
	template := convert.Node(shape.node, shape.csi, sample.slices)
	for range 1 + t.g.IntN(2) {
		m := shape.named(t.g.name("added"))
		t.note("add %s", m.node.Name)
		t.machines, t.nodes[m.node.Name] = append(t.machines, m), t.cluster.AddNode(template)
		for _, set := range t.daemons {
			if run, _ := daemon.NodeShouldRunDaemonPod(logr.Discard(), m.node, set); !run {
				continue
			}
			t.oracle.load(&t.world)
			pod := admit(set.Namespace, t.g.name(set.Name), &set.Spec.Template)
			status := t.oracle.begin(pod).filter(m.node.Name)
			if status.IsSuccess() || (status.Plugin() != names.NodeResourcesFit && status.Plugin() != names.NodePorts) {
				t.bind(pod, m.node.Name, nil)
			}
		}
	}
}

// schedule binds a pod on the scheduler's side if it fits the node.
func (t *trial) schedule(pod *corev1.Pod, node string) bool {
	t.oracle.load(&t.world)
	cycle := t.oracle.begin(pod)
	if !cycle.filter(node).IsSuccess() {
		return false
	}
	t.bind(pod, node, cycle.reserve(node))
	return true
}

func (t *trial) place() {
	if len(t.waiting) == 0 {
		return
	}
	i := t.g.IntN(len(t.waiting))
	s := t.waiting[i]
	for _, j := range t.g.Perm(len(t.machines)) {
		if node := t.machines[j].node.Name; t.schedule(s.pod, node) {
			t.note("place %s on %s", s.pod.Name, node)
			t.cluster.Place(s.model, t.nodes[node])
			t.waiting, t.seated[s.pod.Name] = slices.Delete(t.waiting, i, i+1), s
			return
		}
	}
}

// placeMany checks HowMany against the scheduler's taking copies of a pod one by one.
func (t *trial) placeMany() {
	const limit = 4
	i := slices.IndexFunc(t.waiting, func(s *subject) bool { return s.model.Claims == nil })
	if i < 0 || len(t.machines) == 0 {
		return
	}
	s, node := t.waiting[i], pick(t.g, t.machines...).node.Name
	taken := 0
	for taken < limit && t.schedule(admit(s.pod.Namespace, t.g.name("copy"), s.template), node) {
		taken++
	}
	kind := t.cluster.KindOf(s.model)
	if got := t.cluster.HowMany(kind, t.nodes[node], limit); got != taken {
		t.Fatalf("seed %d, after %q: %s takes %d of %s, davit says %d", t.seed, t.history, node, taken, s.pod.Name, got)
	}
	t.note("place %d like %s on %s", taken, s.pod.Name, node)
	t.cluster.PlaceMany(kind, t.nodes[node], taken)
}

func (t *trial) unplace() {
	if len(t.running) == 0 {
		return
	}
	if pod := pick(t.g, t.running...); t.seated[pod.Name] != nil {
		t.note("unplace %s", pod.Name)
		t.cluster.Unplace(t.seated[pod.Name].model, t.nodes[pod.Spec.NodeName])
		t.displace(pod)
	}
}

func (t *trial) removeNode() {
	if len(t.machines) == 0 {
		return
	}
	i := t.g.IntN(len(t.machines))
	name := t.machines[i].node.Name
	t.note("remove %s", name)
	t.cluster.Remove(t.nodes[name])
	t.machines = slices.Delete(t.machines, i, i+1)
	for _, pod := range slices.Clone(t.running) {
		if pod.Spec.NodeName == name {
			t.displace(pod)
		}
	}
}

// displace ends a pod on the scheduler's side. Its successor waits for a node, where davit goes on with the old pod.
func (t *trial) displace(pod *corev1.Pod) {
	successor := t.evict(pod.Name, t.settled)
	// davit keeps a resized pod's larger size for its successor, and a deleted pod has none.
	if s := t.seated[pod.Name]; s != nil && !resized(pod) && pod.DeletionTimestamp == nil {
		t.waiting = append(t.waiting, &subject{template: s.template, pod: successor, model: s.model})
	}
	delete(t.seated, pod.Name)
}
