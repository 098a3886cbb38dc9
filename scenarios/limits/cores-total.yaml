version: 1
about: --cores-total holds at every instant, and the waiting pods are told of it.
flags: ["--cores-total=0:7"]
groups:
  - {name: main, type: m5.large, size: 1, max: 20}
always: {nodes: "<=3"}
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m}]
    wait: 20m
    expect: {running: 3, waits: {web CoreLimit: 2}, kubeEvents: {NotTriggerScaleUp: 2}}
