version: 1
about: An annotation delays the termination for at most that long.
flags: [--node-deletion-delay-timeout=5m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
editNodes:
  - {node: web/1, annotations: {delay-deletion.cluster-autoscaler.kubernetes.io/backup: running}}
steps:
  - until: {evicted: {light: 1}}
    within: 11m
  - wait: 5m
    expect: {ended: {web/1: 0}}
  - wait: 10s
    expect: {ended: {web/1: 1}}
