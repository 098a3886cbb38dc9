version: 1
about: With this off, a node is tainted and not cordoned.
flags: [--cordon-node-before-terminating=false]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
always: {cordoned: 0}
steps:
  - until: {draining: 1}
    within: 11m
  - wait: 1m
    expect: {nodes: 1}
