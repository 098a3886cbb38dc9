package model

// IdleCost is the part of the node's price that no pod asks for, by its fullest resource among CPU, memory and GPUs.
func (n *Node) IdleCost() Price {
	var cpu, memory, gpus int64
	gpu, _ := n.Allocatable.GPUs()
	for _, pod := range n.Pods {
		requests := &pod.Class.Requests
		cpu, memory, gpus = cpu+requests.MilliCPU, memory+requests.Memory, gpus+requests.Extended[gpu]
	}
	share := func(used, of int64) float64 { return min(float64(used)/float64(max(of, 1)), 1) }
	used := max(share(cpu, n.Allocatable.MilliCPU), share(memory, n.Allocatable.Memory), share(gpus, n.Allocatable.Extended[gpu]))
	return Price(float64(n.Price) * (1 - used))
}
