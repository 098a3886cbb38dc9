version: 1
about: Evictions begin that long after the taint.
flags: [--node-delete-delay-after-taint=45s]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - until: {draining: 1}
    within: 11m
  - wait: 44s
    expect: {evicted: 0}
  - wait: 2s
    expect: {evicted: 1}
