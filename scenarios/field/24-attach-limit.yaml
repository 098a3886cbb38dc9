version: 1
about: Sixty tiny pods with a volume each get three nodes in one step, and keep them.
role: ca
groups:
  - {name: main, type: m5.4xlarge, zones: [a], max: 10}
steps:
  - workloads: [{name: db, kind: StatefulSet, replicas: 60, cpu: 10m, volume: {}}]
    wait: 10s
    expect: {launched: 3}
  - wait: 30m
    expect: {running: 60, launched: 3, ended: 0, evicted: 0}
