package workload

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// AlibabaVariable names the environment variable that holds the path of openb_pod_list_default.csv, from the
// repository hkust-adsl/kubernetes-scheduler-simulator.
const AlibabaVariable = "DAVIT_ALIBABA_PODS"

const gpu = "nvidia.com/gpu"

// Job is one pod of a trace.
type Job struct {
	Service
	// Start and End count from the beginning of the trace.
	Start, End time.Duration
}

// ReadAlibaba reads the Alibaba pod list. A pod that shares a GPU takes a whole one.
func ReadAlibaba(r io.Reader) ([]Job, error) {
	rows, err := csv.NewReader(r).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the pod list is empty")
	}
	var jobs []Job
	for line, row := range rows[1:] {
		var numbers [5]int64
		for i, name := range []string{"cpu_milli", "memory_mib", "num_gpu", "creation_time", "deletion_time"} {
			column := slices.Index(rows[0], name)
			if column < 0 {
				return nil, fmt.Errorf("the pod list has no column %s", name)
			}
			if numbers[i], err = strconv.ParseInt(row[column], 10, 32); err != nil {
				return nil, fmt.Errorf("line %d of the pod list: %s: %w", line+2, name, err)
			}
		}
		s := NewService(fmt.Sprintf("job-%05d", line), 1, numbers[0], numbers[1])
		if numbers[2] > 0 {
			gpus, resources := *resource.NewQuantity(numbers[2], resource.DecimalSI), &s.Template.Spec.Containers[0].Resources
			resources.Requests[gpu], resources.Limits = gpus, corev1.ResourceList{gpu: gpus}
		}
		jobs = append(jobs, Job{s, time.Duration(numbers[3]) * time.Second, time.Duration(numbers[4]) * time.Second})
	}
	return jobs, nil
}

// Batch submits jobs all at once to empty groups of large machines, with and without GPUs, at us-east-1 prices.
func Batch(jobs []Job) *Workload {
	w := &Workload{DaemonSets: []Service{daemon()}}
	for _, t := range []struct {
		machine Machine
		gpus    int64
	}{
		{Standard("m5", 16), 0},
		{NewMachine("c5.18xlarge", 72, 144<<10, 737, 3.06), 0},
		{NewMachine("m5.12xlarge", 48, 192<<10, 234, 2.304), 0},
		{NewMachine("m5.24xlarge", 96, 384<<10, 737, 4.608), 0},
		{NewMachine("r5.12xlarge", 48, 384<<10, 234, 3.024), 0},
		{NewMachine("g5.xlarge", 4, 16<<10, 58, 1.006), 1},
		{NewMachine("g5.2xlarge", 8, 32<<10, 58, 1.212), 1},
		{NewMachine("g5.4xlarge", 16, 64<<10, 234, 1.624), 1},
		{NewMachine("g5.8xlarge", 32, 128<<10, 234, 2.448), 1},
		{NewMachine("g5.12xlarge", 48, 192<<10, 737, 5.672), 4},
		{NewMachine("g5.24xlarge", 96, 384<<10, 737, 8.144), 4},
		{NewMachine("g5.48xlarge", 192, 768<<10, 345, 16.288), 8},
	} {
		m := t.machine
		m.Capacity, m.Allocatable = m.Capacity.With(gpu, t.gpus), m.Allocatable.With(gpu, t.gpus)
		w.Groups = append(w.Groups, groupOf(m, Zones[0]))
	}
	for _, job := range jobs {
		w.Pending = append(w.Pending, job.Service)
	}
	return w
}
