version: 1
about: Old nodes of a group at its minimum are replaced one at a time, new node first, within the budget.
flags: [--max-node-age=20h]
groups:
  - {name: web, type: m5.xlarge, min: 3, max: 6, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 1, on: [web], budget: {maxUnavailable: 1}}
always: {ready: ">=3", nodes: "<=4", draining: "<=1", running: ">=2", killed: 0}
steps:
  - wait: 1h
    expect: {ended: {web/0: 1, web/1: 1, web/2: 1}, launched: 3, desired: 3, running: 3, evicted: 3}
