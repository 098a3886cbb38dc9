version: 1
about: Sixty nodes that are a quarter full become fifteen, and no pod moves twice.
flags: [--scale-down-unneeded-time=5s, --scale-down-delay-after-add=5s]
groups:
  - {name: web, type: m5.2xlarge, max: 60, size: 60}
workloads:
  - {name: s0, replicas: 60, cpu: 490m, on: [web]}
  - {name: s1, replicas: 60, cpu: 490m, on: [web]}
  - {name: s2, replicas: 60, cpu: 490m, on: [web]}
  - {name: s3, replicas: 60, cpu: 490m, on: [web]}
always: {draining: "<=10", running: {s0: ">=45"}}
steps:
  - until: {nodes: 15}
    within: 45s
  - wait: 10m
    expect: {nodes: 15, evicted: 180, running: 240, launched: 0, suspended: 0, events: {DrainUndone: 0}}
