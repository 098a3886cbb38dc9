version: 1
about: A controller that is killed as it taints a node is followed by one that finishes the drain.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - wait: 9m
  - crash: {after: update nodes, down: 5m}
    wait: 3m
    expect: {draining: 1, evicted: 0}
  - wait: 5m
    expect: {nodes: 1, desired: 1, running: 2, killed: 0, events: {DrainStarted DrainResumed: 1}}
