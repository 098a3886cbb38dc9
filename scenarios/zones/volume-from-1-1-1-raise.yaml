version: 1
about: A pod with a volume in zone c gets a node there from a node group at 1/1/1, by raising desired capacity.
role: ca
groups:
  - {name: main, managed: true, type: m5a.large, min: 1, max: 10, perZone: [1, 1, 1]}
workloads:
  - {name: busy, replicas: 3, cpu: 1500m, on: [main]}
always: {killed: 0, evicted: 0}
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    until: {running: {db: 1}}
    within: 3m
    expect: {launched: {"*": 3, main/c: 1}}
  - wait: 40m
    expect: {nodes: 4, launched: 3, skew: "<=1", running: {db: 1}}
