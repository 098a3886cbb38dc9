version: 1
about: A refused eviction is retried for that long.
flags: [--max-pod-eviction-time=7m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - until: {draining: 1}
    within: 11m
  - workloads:
      - {name: light, replicas: 1, cpu: 200m, budget: {minAvailable: 1}}
    wait: 7m
    expect: {draining: 1}
  - wait: 20s
    expect: {draining: 0, ended: 0, events: {DrainFailed EvictionRefused: 1}}
