version: 1
about: Two slow pods under one budget get their full grace, in turn, and hold up no other node.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 3}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - name: slow
    kind: StatefulSet
    replicas: 2
    cpu: 200m
    on: [web/1]
    stopAfter: 25m
    budget: {maxUnavailable: 1}
    spec: {terminationGracePeriodSeconds: 1800}
  - {name: quick, replicas: 1, cpu: 200m, on: [web/2]}
always: {killed: 0, running: {slow: ">=1"}}
steps:
  - wait: 12m
    expect: {ended: {web/2: 1}, evicted: {slow: 1}}
  - wait: 45m
    expect: {ended: {web/1: 0}, evicted: {slow: 2}}
  - wait: 5m
    expect: {nodes: 1, running: 4, events: {DrainFailed: 0, DrainUndone: 0}}
