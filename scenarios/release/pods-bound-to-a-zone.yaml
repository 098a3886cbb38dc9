version: 1
about: While pods need the skew, a release keeps AZRebalance suspended, since AWS would end their nodes.
groups:
  - {name: main, max: 12, perZone: [1, 1, 1]}
workloads: [{name: web, replicas: 3, cpu: 1500m, on: [main]}]
always: {killed: 0}
steps:
  - workloads:
      - {name: zonal, replicas: 5, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}
    until: {running: 8}
    within: 5m
  - release: true
    settle: 30m
    expect: {running: 8, suspended: 1, hooks: 0, evicted: {zonal: 0}}
