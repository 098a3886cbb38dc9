package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	largeGroups     = 20
	podsPerFullNode = 30
	waveServices    = 10
)

func large(ctx context.Context, r *run) error {
	pools, err := r.addPools(ctx, "lone", lonePods, "m5.large")
	if err := errors.Join(err, r.fillLargeCluster(ctx)); err != nil {
		return err
	}
	if err := errors.Join(r.startAutoscaler(ctx), rig.Sleep(ctx, 10*time.Second)); err != nil {
		return err
	}
	idle, err := r.cpuDuring(func() error { return rig.Sleep(ctx, time.Minute) })
	if err != nil {
		return err
	}
	r.record("idle CPU in a minute", idle, "CPU-s", 0.4)
	if usage, err := r.autoscaler.Usage(); err == nil {
		r.record("peak memory before the wave", usage.PeakMiB, "MiB", 0)
	}
	if err := r.reactToLonePods(ctx, pools, 0.3); err != nil {
		return err
	}
	waveErr := r.wave(ctx)
	usage, err := r.autoscaler.Usage()
	r.record("peak memory", usage.PeakMiB, "MiB", 150)
	return errors.Join(waveErr, err)
}

// cpuDuring returns the CPU-seconds that the autoscaler uses while step runs.
func (r *run) cpuDuring(step func() error) (float64, error) {
	before, beforeErr := r.autoscaler.Usage()
	stepErr := step()
	after, afterErr := r.autoscaler.Usage()
	return after.CPUSeconds - before.CPUSeconds, errors.Join(beforeErr, stepErr, afterErr)
}

// fillLargeCluster makes full nodes. Each of a node's pods is of another service, and a service's nodes are drawn at random.
func (r *run) fillLargeCluster(ctx context.Context) error {
	perGroup := r.scaled(50)
	var groups []cloud.GroupSpec
	var names []string
	for i := range largeGroups {
		names = append(names, fmt.Sprintf("general-%02d", i))
		groups = append(groups, cloud.GroupSpec{Name: names[i], Type: "m5.2xlarge", Size: perGroup, Max: 10 * perGroup})
	}
	if err := r.AddGroups(ctx, groups...); err != nil {
		return err
	}
	nodes := rig.NodeNames(r.Live(names...))
	var placements []rig.Placement
	for range podsPerFullNode {
		r.rand.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		for chunk := range slices.Chunk(slices.Clone(nodes), perGroup) {
			s := rig.Service{Name: fmt.Sprintf("service-%03d", len(placements)), CPU: "250m", Memory: "900Mi"}
			placements = append(placements, rig.Placement{Service: realistic(s, len(placements)%5 == 0), Nodes: chunk})
		}
	}
	return r.Fill(ctx, placements)
}

// realistic gives a service's pods the environment, probes and volumes that make real pods large.
func realistic(s rig.Service, onePerNode bool) rig.Service {
	s.Annotations = map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": "8080", "checksum/config": fmt.Sprintf("%064x", s.Name)}
	s.Edit = func(spec *corev1.PodSpec) {
		c := &spec.Containers[0]
		for i := range 12 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SERVICE_SETTING_", i), Value: fmt.Sprintf("https://%s-%d.internal.example:8443", s.Name, i)})
		}
		probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
		c.Ports, c.LivenessProbe, c.ReadinessProbe = []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}}, probe, probe
		c.VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/app", ReadOnly: true}}
		spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.Name}},
		}}}
		if onePerNode {
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: s.Selector()}},
			}}
		}
	}
	return s
}

func (r *run) wave(ctx context.Context) error {
	var services []rig.Service
	for i := range waveServices {
		services = append(services, realistic(rig.Service{Name: fmt.Sprint("wave-", i), Replicas: r.scaled(100), CPU: "1500m", Memory: "1Gi"}, true))
	}
	before := len(r.Launched())
	var first, last time.Time
	cpu, err := r.cpuDuring(func() (err error) {
		first, last, err = r.serve(ctx, services...)
		return err
	})
	record := r.recorder(err)
	record("wave placed", last.Sub(first).Seconds(), "s", 70)
	record("CPU for the wave", cpu, "CPU-s", 10)
	record("nodes for the wave", float64(len(r.Launched())-before), "nodes", 205)
	return err
}
