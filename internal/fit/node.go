package fit

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Node is a node of a Cluster.
type Node struct {
	// Model is the node as given; for an added node, the template. Its Pods do not follow edits.
	Model *model.Node
	Name  model.NodeName
	// Index is the node's place in Cluster.Nodes.
	Index int
	// Added is set for a node that came from AddNode.
	Added bool

	closed, removed bool
	free            Vector
	// pods is only ever appended to or replaced, so that the slices handed out stay as they are.
	pods  []*model.Pod
	shape shapeID
	// attached counts the users of each shared volume, by ID.
	attached map[string]int32
	// domains is by topology index, filled on first use.
	domains []domain
}

// Free is what the node has left. It follows edits, and the caller must not change it.
func (n *Node) Free() Vector { return n.free }

// Open reports whether the node takes pods: it is neither closed nor removed.
func (n *Node) Open() bool { return !n.closed && !n.removed }

// Removed reports whether the node is out of the cluster.
func (n *Node) Removed() bool { return n.removed }

// Pods is the pods that hold room on the node now. The slice stays as it is through later edits; do not change it.
func (n *Node) Pods() []*model.Pod { return slices.Clip(n.pods) }

// planned reports whether the node is shown as it will be, and not as it is.
func (n *Node) planned() bool {
	return n.Added || n.Model.Phase == model.PhaseComing || n.Model.Phase == model.PhaseStarting
}

func (n *Node) unregistered() bool { return n.Added || n.Model.Phase == model.PhaseComing }

func (n *Node) label(key string) (string, bool) {
	if key == corev1.LabelHostname && n.unregistered() {
		return string(n.Name), true
	}
	value, ok := n.Model.Labels[key]
	return value, ok
}

// object is as much of a Node as the upstream matchers read.
func (n *Node) object() *corev1.Node {
	labels := n.Model.Labels
	if n.unregistered() {
		labels = make(map[string]string, len(labels)+1)
		maps.Copy(labels, n.Model.Labels)
		labels[corev1.LabelHostname] = string(n.Name)
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: string(n.Name), Labels: labels}}
}

// title names the node for people.
func (n *Node) title() string {
	switch {
	case !n.unregistered():
		return string(n.Name)
	case n.Model.Type != "":
		return string(n.Model.Type)
	}
	return "a new node"
}

// addedName cannot be the name of a real node, which holds no slash.
func addedName(index int) model.NodeName { return model.NodeName("new/" + strconv.Itoa(index)) }
