version: 1
about: A node goes once it has been unneeded for that long.
flags: [--scale-down-unneeded-time=3m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - wait: 3m
    expect: {ended: {web/1: 0}}
  - wait: 10s
    expect: {ended: {web/1: 1}}
