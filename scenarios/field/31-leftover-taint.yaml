version: 1
about: A taint that Cluster Autoscaler left on a busy node is lifted.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 1}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web]}
editNodes:
  - {node: web, taints: ["ToBeDeletedByClusterAutoscaler=1799000000:NoSchedule"], cordon: true}
steps:
  - wait: 10s
    expect: {draining: 0, cordoned: 0, evicted: 0, events: {TaintCleared: 1}}
