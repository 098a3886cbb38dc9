package model

import "testing"

func TestResourceArithmetic(t *testing.T) {
	const gpu = "nvidia.com/gpu"
	node := Resources{MilliCPU: 4000, Memory: 8 << 30, Pods: 10, Extended: map[string]int64{gpu: 2}}
	pod := Resources{MilliCPU: 1500, Memory: 7300 << 20, Pods: 1}.With(gpu, 2)
	for _, c := range []struct {
		got  Resources
		want string
	}{
		{node.Sub(pod), "cpu 2500m, memory 892Mi, pods 9"},
		{node.Add(pod), "cpu 5500m, memory 15492Mi, pods 11, nvidia.com/gpu 4"},
		{pod.Times(2), "cpu 3, memory 14600Mi, pods 2, nvidia.com/gpu 4"},
		{node.Min(Resources{MilliCPU: 9000, Pods: 3}), "cpu 4, pods 3"},
		{Resources{MilliCPU: 9000}.Max(node), "cpu 9, memory 8Gi, pods 10, nvidia.com/gpu 2"},
		{node.With(gpu, 0), "cpu 4, memory 8Gi, pods 10"},
		{node, "cpu 4, memory 8Gi, pods 10, nvidia.com/gpu 2"},
	} {
		if c.got.String() != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
	if !node.Covers(pod) || node.Covers(pod.With(gpu, 3)) || !(Resources{MilliCPU: -1, Pods: 1}).Covers(Resources{Pods: 1}) {
		t.Error("Covers must weigh exactly the resources that are asked for")
	}
	if !node.Equal(node.Sub(pod).Add(pod)) || node.Equal(node.With(gpu, 1)) {
		t.Error("Equal must compare every amount")
	}
}
