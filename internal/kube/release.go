package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// KeyReleased is in the status ConfigMap while `davit release` is in force. Its value means nothing.
const KeyReleased = "davit-released"

// CodeReleased is given while `davit release` is in force.
const CodeReleased model.Code = "Released"

// SetReleased asks the controller to undo its lasting changes to groups, or lets it make them again.
func (w *Writer) SetReleased(ctx context.Context, released bool) error {
	w.status.Lock()
	defer w.status.Unlock()
	return w.editStatus(ctx, func(configMap *corev1.ConfigMap) error {
		if released {
			configMap.Data[KeyReleased] = "true"
		} else {
			delete(configMap.Data, KeyReleased)
		}
		return nil
	})
}

func (s *Store) setReleased(configMap *corev1.ConfigMap) {
	var finding *model.Finding
	_, released := configMap.Data[KeyReleased]
	if released {
		finding = &model.Finding{Severity: model.Info, Reason: CodeReleased.
			Because("`davit release` is in force: davit undoes its lasting changes to groups and makes no more, whatever --manage-groups says").
			Fix("if davit is to stay, run `davit release --cancel`")}
	}
	setField(s, &s.next.Released, released)
	s.setFinding(KeyReleased, finding)
}
