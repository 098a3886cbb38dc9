version: 1
about: A group has nodes in zones a and b, and a volume is in c, by raising desired capacity.
role: ca
groups:
  - {name: main, max: 10, perZone: [1, 1, 0]}
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1, volume: {zones: [us-east-1c]}}
    until: {running: 1}
    within: 3m
    expect: {launched: {"*": 1, main/c: 1}}
