version: 1
about: A pause calls off a drain and lifts the taints, also across a restart.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - until: {draining: 1}
    within: 11m
  - pauses: [{}]
    wait: 3s
    expect: {draining: 0, cordoned: 0, unneeded: 0}
  - restart: 5s
    wait: 1h
    expect: {nodes: 2, evicted: 0, stays: {web Paused: 2}}
  - pauses: []
    wait: 11m
    expect: {nodes: 1}
