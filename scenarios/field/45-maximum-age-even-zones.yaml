version: 1
about: The same holds under Cluster Autoscaler's role, where the zones must stay even.
flags: [--max-node-age=20h]
role: ca
groups:
  - {name: web, type: m5.xlarge, min: 4, max: 9, size: 4}
workloads:
  - {name: app, replicas: 4, cpu: 3, on: [web], budget: {maxUnavailable: 1}}
always: {ready: ">=4", skew: "<=1", running: ">=3", killed: 0}
steps:
  - wait: 2h
    expect: {ended: {web/0: 1, web/1: 1, web/2: 1, web/3: 1}, nodes: 4, running: 4}
