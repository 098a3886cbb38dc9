version: 1
about: --gpu-total holds at every instant, and the waiting pods are told of it.
flags: ["--gpu-total=t4:0:3"]
groups:
  - {name: main, type: g4dn.xlarge, size: 1, max: 20, labels: {k8s.amazonaws.com/accelerator: t4}}
always: {nodes: "<=3"}
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m, requests: {nvidia.com/gpu: 1}}]
    wait: 20m
    expect: {running: 3, waits: {web GPULimit: 2}, kubeEvents: {NotTriggerScaleUp: 2}}
