version: 1
about: A release evens the zones also when LaunchInstances is denied, and survives a restart on the way.
groups:
  - {name: main, max: 12, perZone: [1, 1, 1]}
workloads: [{name: web, replicas: 3, cpu: 1500m, on: [main]}]
always: {killed: 0}
steps:
  - workloads:
      - {name: zonal, replicas: 5, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}
    until: {running: 8}
    within: 5m
  - remove: [zonal]
    scale: {web: 8}
    role: {deny: [LaunchInstances]}
    wait: 1h
    expect: {skew: 5, suspended: 1}
  - release: true
    until: {draining: ">=1"}
    within: 10m
  - restart: 10s
    until: {suspended: 0, hooks: 0}
    within: 45m
    expect: {skew: "<=1"}
  - settle: 30m
    expect: {nodes: 8, running: 8}
