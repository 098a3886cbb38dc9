version: 1
about: --max-nodes-total holds at every instant, and the waiting pods are told of it.
flags: ["--max-nodes-total=3"]
groups:
  - {name: main, type: m5.large, size: 1, max: 20}
always: {nodes: "<=3"}
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m}]
    wait: 20m
    expect: {running: 3, waits: {web NodeLimit: 2}, kubeEvents: {NotTriggerScaleUp: 2}}
