version: 1
about: A drain whose evictions keep failing gives up in time and restores the node.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
kubeFaults:
  - {kind: error, call: create pods/eviction}
steps:
  - until: {events: {DrainFailed: 1}}
    within: 14m
    expect: {draining: 0, cordoned: 0, excluded: 0, running: 2}
