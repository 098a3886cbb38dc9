version: 1
about: A zone that stays sold out causes no quick cycle of launches and removals.
role: ca
groups:
  - {name: web, max: 10}
shortages:
  - {zone: c}
workloads:
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 1, volume: {zones: [us-east-1c]}}
always: {nodes: "<=4"}
steps:
  - wait: 2h
    expect: {launched: "<=21", pending: 1}
  - clear: [shortages]
    wait: 45m
    expect: {running: 1, nodes: 1}
