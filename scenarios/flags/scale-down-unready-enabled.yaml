version: 1
about: With this off, a dead node stays.
flags: [--scale-down-unready-enabled=false]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
steps:
  - hang: [web/1]
    wait: 1h
    expect: {ended: 0, stays: {web/1 UnreadyRemovalOff: 1}}
