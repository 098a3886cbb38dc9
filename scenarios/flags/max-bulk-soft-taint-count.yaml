version: 1
about: Zero turns the soft taint off.
flags: [--max-bulk-soft-taint-count=0]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
always: {unneeded: 0}
steps:
  - wait: 11m
    expect: {nodes: 1}
