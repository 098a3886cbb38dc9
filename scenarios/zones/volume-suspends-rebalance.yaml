version: 1
about: A second volume in one zone of a self-managed group takes one node, once AZRebalance is suspended.
groups:
  - {name: main, max: 10, perZone: [0, 0, 1]}
workloads: [{name: busy, replicas: 1, cpu: 1500m, on: [main]}]
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    wait: 1h
    expect: {running: 2, launched: 1, nodes: {main/c: 2}, suspended: 1, killed: 0, evicted: 0}
