package drain

import (
	"context"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// CodeCannotStartFirst is given when a pod that asks for its successor to start first cannot be moved that way.
const CodeCannotStartFirst model.Code = "CannotStartFirst"

// startFirstHold is how long its node is then left alone, since the cause is usually one that a person must mend.
const startFirstHold = time.Hour

// startsFirst reports whether the pod is moved by a rollout. There is no time for one on a node that AWS is ending.
func (d *drain) startsFirst(pod *model.Pod) bool {
	return d.Cause.Voluntary() && !d.dead() && !pod.Terminating() && d.Store.Cluster().StartsFirst(pod) != ""
}

// startSuccessor has the pod's Deployment replace it, and waits until it has. The pod is never evicted.
func (d *drain) startSuccessor(pod *model.Pod) *halt {
	deployment := d.Store.Cluster().StartsFirst(pod)
	if err := d.f.Call(func(ctx context.Context) error { return d.Kube.StartSuccessor(ctx, pod, deployment) }); err != nil {
		return &halt{CodeCannotStartFirst.Because("cannot start a successor of pod %s through Deployment %s: %v", pod.Ref(), deployment, err).
			Fix("grant get and update on deployments and use a rolling update that surges, or remove %s", model.AnnotationStartFirst), true}
	}
	replaced := func() bool {
		now := d.find(pod)
		return now == nil || now.Terminating() || !d.Cause.Voluntary()
	}
	if stop := d.wait(d.Now().Add(patience), replaced); stop != nil || replaced() {
		return stop
	}
	return &halt{CodeCannotStartFirst.Because("the successor of pod %s was not ready within %s", pod.Ref(), patience).
		Fix("see why the rollout of Deployment %s is stuck", deployment), true}
}
