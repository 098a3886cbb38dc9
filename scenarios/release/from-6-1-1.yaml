version: 1
about: A release evens 6/1/1 with davit's own drains before AZRebalance is given back, and removes the hook.
groups:
  - {name: main, max: 12, perZone: [1, 1, 1]}
workloads: [{name: web, replicas: 3, cpu: 1500m, on: [main]}]
always: {killed: 0}
steps:
  - workloads:
      - {name: zonal, replicas: 5, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}
    until: {running: 8}
    within: 5m
  - say: Pods that may run anywhere take over the nodes.
    remove: [zonal]
    scale: {web: 8}
    wait: 1h
    expect: {nodes: {main/a: 6, main/b: 1, main/c: 1}, suspended: 1, hooks: 1, running: 8}
  - release: true
    until: {suspended: 0, hooks: 0}
    within: 45m
    expect: {skew: "<=1", findings: {Released: 1}}
  - restart: 10s
    settle: 30m
    expect: {nodes: 8, running: 8, evicted: 3, suspended: 0, hooks: 0}
  - release: false
    until: {hooks: 1}
    within: 2m
