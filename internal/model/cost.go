package model

// Fill is the share of the node's fullest resource, among CPU, memory and GPUs, that its pods ask for.
func (n *Node) Fill() float64 {
	var cpu, memory, gpus int64
	gpu, _ := n.Allocatable.GPUs()
	for _, pod := range n.Pods {
		requests := &pod.Class.Requests
		cpu, memory, gpus = cpu+requests.MilliCPU, memory+requests.Memory, gpus+requests.Extended[gpu]
	}
	share := func(used, of int64) float64 { return min(float64(used)/float64(max(of, 1)), 1) }
	return max(share(cpu, n.Allocatable.MilliCPU), share(memory, n.Allocatable.Memory), share(gpus, n.Allocatable.Extended[gpu]))
}

// IdleCost is the part of the node's price that no pod asks for.
func (n *Node) IdleCost() Price { return Price(float64(n.Price) * (1 - n.Fill())) }
