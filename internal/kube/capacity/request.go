package capacity

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	classCheck  = "check-capacity.autoscaling.x-k8s.io"
	classAtomic = "best-effort-atomic-scale-up.autoscaling.x-k8s.io"

	conditionAccepted       = "Accepted"
	conditionProvisioned    = "Provisioned"
	conditionFailed         = "Failed"
	conditionBookingExpired = "BookingExpired"

	// bookingTime is how long provisioned room is kept for the request's pods.
	bookingTime = 10 * time.Minute
	// requestLife is how long a request without ValidUntilSeconds is tried.
	requestLife = 7 * 24 * time.Hour
	// templatePatience is how long a request may wait for its PodTemplate to appear.
	templatePatience = 2 * time.Minute
)

type reference struct {
	Name string `json:"name"`
}

// request is a ProvisioningRequest.
type request struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		PodSets []struct {
			Template reference `json:"podTemplateRef"`
			Count    int       `json:"count"`
		} `json:"podSets"`
		Class      string            `json:"provisioningClassName"`
		Parameters map[string]string `json:"parameters"`
	} `json:"spec"`
	Status requestStatus `json:"status"`
}

type requestStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

func provisioned(list []metav1.Condition) bool {
	return meta.IsStatusConditionTrue(list, conditionProvisioned)
}

// servedBy reports whether the request is for the autoscaler with this --check-capacity-processor-instance.
func (q *request) servedBy(instance string) bool {
	if q.Spec.Class == classAtomic {
		return instance == ""
	}
	if named := q.Spec.Parameters["processorInstance"]; named != "" {
		return named == instance && q.Spec.Class == classCheck
	}
	return q.Spec.Class == instance+classCheck
}

func (q *request) life() (time.Duration, error) {
	text, limited := q.Spec.Parameters["ValidUntilSeconds"]
	if !limited {
		return requestLife, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("the parameter ValidUntilSeconds is %q; give a whole number of seconds", text)
	}
	return time.Duration(seconds) * time.Second, nil
}

// request brings a request's status up to date, and gives the room to find or keep for it; nil if there is none.
func (r *round) request(q *request, status *requestStatus) *model.Reservation {
	if !q.servedBy(r.settings.Capacity.ProcessorInstance) ||
		meta.IsStatusConditionTrue(status.Conditions, conditionFailed) || meta.IsStatusConditionTrue(status.Conditions, conditionBookingExpired) {
		return nil
	}
	c := r.conditions(q, &status.Conditions)
	sets, missing := r.podSets(q)
	if provisioned(status.Conditions) {
		if r.now.Sub(meta.FindStatusCondition(status.Conditions, conditionProvisioned).LastTransitionTime.Time) > bookingTime {
			c.set(conditionBookingExpired, true, "CapacityReservationTimeExpired", "the room is no longer kept for this request")
			return nil
		}
		return r.booking(q, sets)
	}
	c.set(conditionAccepted, true, "Accepted", "davit serves this request")
	age := r.now.Sub(q.CreationTimestamp.Time)
	switch life, err := q.life(); {
	case err != nil:
		c.set(conditionFailed, true, "InvalidParameter", err.Error())
	case age > life:
		c.set(conditionFailed, true, "Expired", fmt.Sprintf("no room was provided within %s", life))
	case missing != nil && age > templatePatience && !r.cluster.Blind[r.templates.resource]:
		c.set(conditionFailed, true, "FailedToCreatePods", missing.Error())
	case missing != nil:
		c.set(conditionProvisioned, false, "FailedToCreatePods", missing.Error())
	default:
		return r.answer(q, c, sets)
	}
	return nil
}

// answer reports what the latest plan made of an open request.
func (r *round) answer(q *request, c conditions, sets []model.PodSet) *model.Reservation {
	reservation := &model.Reservation{Source: sourceOf("ProvisioningRequest", q), Sets: sets, Atomic: true, CheckOnly: q.Spec.Class != classAtomic}
	result, planned := r.results[reservation.Source]
	switch {
	case !planned || r.snapshot.Cluster.Stale:
	case result.Unplaced > 0 && reservation.CheckOnly && q.Spec.Parameters["noRetry"] == "true":
		c.set(conditionFailed, true, "CapacityIsNotFound", result.Reason.String())
		return nil
	case result.Unplaced > 0:
		c.set(conditionProvisioned, false, "CapacityIsNotFound", result.Reason.String())
	case reservation.CheckOnly:
		c.set(conditionProvisioned, true, "CapacityIsFound", result.Reason.String())
	case result.Coming > 0:
		c.set(conditionProvisioned, false, "CapacityIsComing", "the nodes for this request are on their way")
	default:
		c.set(conditionProvisioned, true, "CapacityIsProvisioned", result.Reason.String())
	}
	return reservation
}

func (r *round) podSets(q *request) (sets []model.PodSet, missing error) {
	for _, set := range q.Spec.PodSets {
		pod, _, err := r.templatePod(q.Namespace, set.Template.Name, q.Name+"-"+set.Template.Name)
		if err != nil {
			missing = err
			continue
		}
		sets = append(sets, model.PodSet{Pod: pod, Count: set.Count})
	}
	return sets, missing
}

func (r *round) templatePod(namespace, template, podName string) (pod *model.Pod, generation int64, err error) {
	found := r.templates.get(name{namespace, template})
	switch {
	case found != nil:
		return r.store.Template(namespace, podName, &found.Template), found.Generation, nil
	case r.cluster.Blind[r.templates.resource]:
		return nil, 0, fmt.Errorf("davit cannot read the PodTemplate %s; grant it list and watch on podtemplates", template)
	}
	return nil, 0, fmt.Errorf("there is no PodTemplate %s in the namespace %s; create it", template, namespace)
}

// booking keeps the room of those of a request's pods that have yet to take it. It never launches.
func (r *round) booking(q *request, sets []model.PodSet) *model.Reservation {
	if r.consumers == nil {
		r.consumers = map[name][]*model.Pod{}
		for _, node := range r.cluster.Nodes {
			for _, pod := range node.Pods {
				if pod.Consumes != "" {
					key := name{pod.Identity.Namespace, pod.Consumes}
					r.consumers[key] = append(r.consumers[key], pod)
				}
			}
		}
	}
	for _, pod := range r.consumers[nameOf(q)] {
		i := slices.IndexFunc(sets, func(s model.PodSet) bool { return s.Count > 0 && s.Pod.Class.Requests.Equal(pod.Class.Requests) })
		if i < 0 {
			// Admission has changed the pod, so that its set cannot be told.
			i = slices.IndexFunc(sets, func(s model.PodSet) bool { return s.Count > 0 })
		}
		if i >= 0 {
			sets[i].Count--
		}
	}
	if sets = slices.DeleteFunc(sets, func(s model.PodSet) bool { return s.Count <= 0 }); len(sets) == 0 {
		return nil
	}
	return &model.Reservation{Source: sourceOf("ProvisioningRequest", q), Sets: sets, CheckOnly: true}
}
