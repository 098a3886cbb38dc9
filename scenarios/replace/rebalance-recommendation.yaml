version: 1
about: Nodes that AWS warns about are replaced at once and together, new nodes first.
flags: [--interruption-queue=interruptions]
groups:
  - {name: web, type: m5.xlarge, spot: true, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
always: {pending: "<=1", killed: 0}
steps:
  - wait: 1m
  - recommend: [web/0]
    maintenance: [web/1]
    wait: 10s
    expect: {launched: 2, evicted: 0}
  - wait: 5m
    expect: {ended: {web/0: 1, web/1: 1}, launched: 2, running: 3, desired: 3}
