version: 1
about: A pod below the cutoff holds nothing.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 3, on: [web/1], spec: {priority: -5}}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 Utilized: 1}}
  - flags: [--expendable-pods-priority-cutoff=0]
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
