package convert

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// conditionNominated has the nominated node as its message, so that it does not vouch for a later nomination by the scheduler.
const conditionNominated corev1.PodConditionType = "davit/Nominated"

// MarkNomination sets a pod's nominated node along with the condition that shows it to be davit's. An empty node clears both.
func MarkNomination(pod *corev1.Pod, node model.NodeName, now time.Time) {
	pod.Status.NominatedNodeName = string(node)
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionNominated })
	if node != "" {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: conditionNominated, Status: corev1.ConditionTrue, Reason: "RoomPlanned",
			Message: string(node), LastTransitionTime: metav1.NewTime(now),
		})
	}
}

// NominatedByDavit is when davit wrote the pod's present nomination; zero if it did not.
func NominatedByDavit(pod *corev1.Pod) time.Time {
	if c := condition(pod, conditionNominated); c != nil && c.Message != "" && c.Message == pod.Status.NominatedNodeName {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}
