package model

// Resources is an amount of every resource, as integers.
type Resources struct {
	MilliCPU int64 `json:"milliCPU,omitempty"`
	Memory   int64 `json:"memory,omitempty"`  // bytes
	Storage  int64 `json:"storage,omitempty"` // bytes of ephemeral storage
	Pods     int64 `json:"pods,omitempty"`    // 1 in a pod's requests
	// Extended holds every other resource by name: GPUs, huge pages, pod ENIs.
	Extended map[string]int64 `json:"extended,omitempty"`
}
