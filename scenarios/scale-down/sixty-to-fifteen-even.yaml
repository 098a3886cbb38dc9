version: 1
about: The same holds where the zones must stay even and each service has a budget.
flags: [--scale-down-unneeded-time=5s, --scale-down-delay-after-add=5s]
role: ca
groups:
  - {name: web, type: m5.2xlarge, max: 60, size: 60}
workloads:
  - {name: s0, replicas: 60, cpu: 490m, on: [web], budget: {maxUnavailable: 4}}
  - {name: s1, replicas: 60, cpu: 490m, on: [web], budget: {maxUnavailable: 4}}
  - {name: s2, replicas: 60, cpu: 490m, on: [web], budget: {maxUnavailable: 4}}
  - {name: s3, replicas: 60, cpu: 490m, on: [web], budget: {maxUnavailable: 4}}
always: {skew: "<=1", running: {s0: ">=56"}}
steps:
  - until: {nodes: 15}
    within: 2m
  - wait: 10m
    expect: {nodes: 15, evicted: 180, running: 240, launched: 0, events: {DrainUndone: 0}}
