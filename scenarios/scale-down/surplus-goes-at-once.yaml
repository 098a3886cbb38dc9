version: 1
about: Nodes that came only to reach a volume's zone go as soon as its pod runs, as far as balance allows.
role: ca
groups:
  - {name: web, max: 10}
workloads:
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 1, volume: {zones: [us-east-1c]}}
steps:
  - wait: 2m
    expect: {launched: 3, nodes: {web: 1, web/c: 1}, running: 1, events: {Removed surplus: 2}}
  - wait: 2h
    expect: {launched: 3}
