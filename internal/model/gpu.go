package model

// LabelAccelerator marks a GPU node. Its value is the type that --gpu-total names.
const LabelAccelerator = "k8s.amazonaws.com/accelerator"

var gpuResources = []string{"nvidia.com/gpu", "habana.ai/gaudi", "gpu.intel.com/xe", "amd.com/gpu", "microsoft.com/directx"}

// GPUs is the first GPU resource that r has any of, and its amount; the name is empty if there is none.
func (r Resources) GPUs() (name string, count int64) {
	if len(r.Extended) > 0 {
		for _, name := range gpuResources {
			if count := r.Extended[name]; count > 0 {
				return name, count
			}
		}
	}
	return "", 0
}
