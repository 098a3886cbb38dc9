package cluster

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// GetDeployment implements kube.API.
func (c *Cluster) GetDeployment(ctx context.Context, _, name string) (*appsv1.Deployment, error) {
	return serve(ctx, c, GetDeployment, name, func() (*appsv1.Deployment, error) {
		w, err := c.workload(name)
		if err != nil {
			return nil, err
		}
		quarter := new(intstr.FromString("25%"))
		return &appsv1.Deployment{ObjectMeta: w.meta(), Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(w.Replicas)), Template: *w.Template.DeepCopy(),
			Strategy: appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: quarter, MaxUnavailable: quarter}},
		}}, nil
	})
}

// UpdateDeployment implements kube.API. Only the template can change.
func (c *Cluster) UpdateDeployment(ctx context.Context, deployment *appsv1.Deployment) (*appsv1.Deployment, error) {
	return serve(ctx, c, UpdateDeployment, deployment.Name, func() (*appsv1.Deployment, error) {
		w, err := c.workload(deployment.Name)
		if err != nil {
			return nil, err
		}
		spec := w.Workload
		spec.Template, spec.On, spec.Settled = deployment.Spec.Template, nil, false
		return deployment, c.Apply(spec)
	})
}
