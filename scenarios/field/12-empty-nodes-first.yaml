version: 1
about: Where only one node may go, it is the empty one and not the single replica's.
groups:
  - {name: web, type: m5.xlarge, zones: [a], min: 1, max: 5, size: 2}
workloads:
  - {name: single, replicas: 1, cpu: 200m, on: [web/0], startAfter: 4m}
steps:
  - wait: 1h
    expect: {ended: {web/1: 1}, evicted: 0}
