version: 1
about: A pod with a volume in zone c gets a node there from a node group at 3/3/3, by raising desired capacity.
role: ca
groups:
  - {name: main, managed: true, type: m5a.large, min: 1, max: 10, perZone: [3, 3, 3]}
workloads:
  - {name: busy, replicas: 9, cpu: 1500m, on: [main]}
always: {killed: 0, evicted: 0}
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    wait: 5m
    expect:
      launched: 0
      waits: {db ZoneOutOfReach: 1}
      kubeEvents: {"NotTriggerScaleUp * us-east-1c takes 3 nodes * raise the maximum": 1}
  - say: The user does as the event says.
    editGroups: [{name: main, max: 12}]
    until: {running: {db: 1}}
    within: 3m
    expect: {launched: {"*": 3, main/c: 1}}
  - wait: 40m
    expect: {nodes: 10, launched: 3, skew: "<=1", running: {db: 1}}
