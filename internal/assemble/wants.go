package assemble

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// wants is the extended resources and node labels that pending pods depend on. It is worked out on first use.
type wants struct {
	pending           []*model.Pod
	resources, labels map[string]bool
}

// Resource reports whether a pending pod asks for the resource.
func (w *wants) Resource(name string) bool {
	w.gather()
	return w.resources[name]
}

// Label reports whether a pending pod selects nodes by the label.
func (w *wants) Label(key string) bool {
	w.gather()
	return w.labels[key]
}

func (w *wants) gather() {
	if w.labels != nil {
		return
	}
	w.resources, w.labels = map[string]bool{}, map[string]bool{}
	seen := map[*model.PodClass]bool{}
	for _, pod := range w.pending {
		class := pod.Class
		if seen[class] {
			continue
		}
		seen[class] = true
		for name := range class.Requests.Extended {
			w.resources[name] = true
		}
		for key := range class.NodeSelector {
			w.labels[key] = true
		}
		for _, reach := range class.Reach {
			w.addTerms(reach.Terms)
		}
		if a := class.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
			w.addTerms(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)
		}
	}
}

func (w *wants) addTerms(terms []corev1.NodeSelectorTerm) {
	for _, term := range terms {
		for _, requirement := range term.MatchExpressions {
			w.labels[requirement.Key] = true
		}
	}
}
