version: 1
about: A pod with a volume in zone c gets a node there from a node group at 3/3/3, with LaunchInstances.
role: full
groups:
  - {name: main, managed: true, type: m5a.large, min: 1, max: 10, perZone: [3, 3, 3]}
workloads:
  - {name: busy, replicas: 9, cpu: 1500m, on: [main]}
always: {killed: 0, evicted: 0}
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    until: {running: {db: 1}}
    within: 3m
    expect: {launched: {"*": 1, main/c: 1}}
  - wait: 40m
    expect: {nodes: 10, launched: 1, skew: "<=1", running: {db: 1}}
