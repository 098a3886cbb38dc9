version: 1
about: With --scale-up-from-zero=false nothing is launched until the cluster has a ready node.
flags: [--scale-up-from-zero=false]
groups:
  - {name: main, zones: [a], max: 10}
steps:
  - workloads: [{name: web, replicas: 2, cpu: 1500m}]
    wait: 5m
    expect: {launched: 0, waits: {web NoReadyNode: 2}}
  - editGroups: [{name: main, desired: 1}]
    until: {running: 2}
    within: 6m
    expect: {launched: 2}
