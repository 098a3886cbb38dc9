version: 1
about: Mirror pods can be left out of utilization.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: agent, kind: Static, cpu: 1900m}
  - {name: busy, replicas: 1, cpu: 1500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 Utilized: 1}}
  - flags: [--ignore-mirror-pods-utilization]
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
