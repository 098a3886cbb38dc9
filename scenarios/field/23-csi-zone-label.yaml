version: 1
about: A volume whose affinity uses the EBS driver's zone key wakes the empty group in its zone.
role: ca
groups:
  - {name: in-a, zones: [a], max: 5}
  - {name: in-b, zones: [b], max: 5, startupDelay: 30s}
steps:
  - workloads: [{name: db, kind: StatefulSet, replicas: 1, volume: {zones: [us-east-1b]}}]
    wait: 5m
    expect: {running: 1, launched: {in-a: 0, in-b: 1}}
