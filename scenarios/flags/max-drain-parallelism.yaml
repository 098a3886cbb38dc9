version: 1
about: No more nodes with pods than that are drained at once.
flags: [--max-drain-parallelism=2]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 9}
workloads:
  - {name: light, replicas: 18, cpu: 100m, on: [web], stopAfter: 20s}
always: {draining: "<=2"}
steps:
  - until: {draining: 2}
    within: 11m
  - wait: 5m
    expect: {nodes: 1, evicted: 16}
