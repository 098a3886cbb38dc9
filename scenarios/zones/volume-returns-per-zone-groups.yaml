version: 1
about: A StatefulSet is scaled down, its nodes go, and its pods come back to their volumes' zones.
role: ca
groups:
  - {name: a, zones: [a], max: 20}
  - {name: b, zones: [b], max: 20}
  - {name: c, zones: [c], max: 20}
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 2, cpu: 1500m, volume: {zones: [us-east-1c, us-east-1b]}}
    until: {running: 2}
    within: 5m
  - scale: {db: 0}
    until: {nodes: 0}
    within: 30m
  - scale: {db: 2}
    until: {running: 2}
    within: 5m
    expect: {launched: {a: 0, b: 2, c: 2}}
