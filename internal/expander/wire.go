package expander

import (
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// The field numbers of the protocol. Servers built for Cluster Autoscaler up to 1.34 read nodes and pods as messages,
// and later ones as bytes. Both look alike on the wire, and each server skips the fields that it does not know.
const (
	fieldOptions, fieldNodeMessages, fieldNodeBytes             protowire.Number = 1, 2, 3
	fieldGroup, fieldNodeCount, fieldPodMessages, fieldPodBytes protowire.Number = 1, 2, 4, 5
	fieldKey, fieldValue                                        protowire.Number = 1, 2
)

// podBytes bounds the pods of one request, so that it stays under the 4 MiB that a gRPC server takes by default.
const podBytes = 3 << 20

// rawCodec passes on messages that are encoded already.
type rawCodec struct{}

func (rawCodec) Name() string                  { return "proto" }
func (rawCodec) Marshal(v any) ([]byte, error) { return *v.(*[]byte), nil }
func (rawCodec) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = append([]byte(nil), data...)
	return nil
}

func appendField(message []byte, value []byte, numbers ...protowire.Number) []byte {
	for _, number := range numbers {
		message = protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
	}
	return message
}

func encodeRequest(options []grow.Option) ([]byte, error) {
	var request []byte
	for _, o := range options {
		name := []byte(o.Offering.Group)
		option := appendField(nil, name, fieldGroup)
		option = protowire.AppendVarint(protowire.AppendTag(option, fieldNodeCount, protowire.VarintType), uint64(o.Nodes))
		for _, pod := range o.Pods {
			if len(option) > podBytes/len(options) {
				break
			}
			encoded, err := podOf(pod).Marshal()
			if err != nil {
				return nil, err
			}
			option = appendField(option, encoded, fieldPodMessages, fieldPodBytes)
		}
		node, err := nodeOf(o.Offering).Marshal()
		if err != nil {
			return nil, err
		}
		request = appendField(request, option, fieldOptions)
		request = appendField(request, appendField(appendField(nil, name, fieldKey), node, fieldValue), fieldNodeMessages, fieldNodeBytes)
	}
	return request, nil
}

// podOf is what davit knows of a pod, as one container with all its requests.
func podOf(pod *model.Pod) *corev1.Pod {
	requests := listOf(pod.Class.Requests)
	delete(requests, corev1.ResourcePods)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Identity.Namespace, Name: pod.Name, UID: types.UID(pod.UID), Labels: pod.Identity.Labels, CreationTimestamp: metav1.NewTime(pod.Created),
		},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "all", Resources: corev1.ResourceRequirements{Requests: requests}}},
			Priority:   &pod.Priority, NodeSelector: pod.Class.NodeSelector, Affinity: pod.Class.Affinity,
			Tolerations: pod.Class.Tolerations, TopologySpreadConstraints: pod.Class.Spread,
		},
	}
}

func nodeOf(o *model.Offering) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "template-node-for-" + string(o.Group), Labels: o.Node.Labels},
		Spec:       corev1.NodeSpec{Taints: o.Node.Taints},
		Status:     corev1.NodeStatus{Capacity: listOf(o.Node.Capacity), Allocatable: listOf(o.Node.Allocatable)},
	}
}

func listOf(resources model.Resources) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range resources.All() {
		quantity := resource.NewQuantity(amount, resource.BinarySI)
		if name == model.ResourceCPU {
			quantity = resource.NewMilliQuantity(amount, resource.DecimalSI)
		}
		list[corev1.ResourceName(name)] = *quantity
	}
	return list
}

// decodeReply gives the groups of a reply's options; the list is never nil.
func decodeReply(reply []byte) ([]model.GroupName, error) {
	options, err := valuesOf(reply, fieldOptions)
	if err != nil {
		return nil, err
	}
	groups := []model.GroupName{}
	for _, option := range options {
		names, err := valuesOf(option, fieldGroup)
		if err != nil {
			return nil, err
		}
		if len(names) > 0 {
			groups = append(groups, model.GroupName(names[len(names)-1]))
		}
	}
	return groups, nil
}

// valuesOf is the values of one field that holds strings, bytes or messages.
func valuesOf(message []byte, field protowire.Number) ([][]byte, error) {
	var values [][]byte
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if number == field && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			values = append(values, value)
		}
		message = message[length:]
	}
	return values, nil
}
