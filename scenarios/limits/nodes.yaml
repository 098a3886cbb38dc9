version: 1
about: --nodes holds at every instant, and the waiting pods are told of it.
flags: ["--nodes=0:3:main"]
groups:
  - {name: main, type: m5.large, size: 1, max: 20}
always: {nodes: "<=3"}
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m}]
    wait: 20m
    expect: {running: 3, waits: {web GroupAtMaximum: 2}, kubeEvents: {NotTriggerScaleUp: 2}}
