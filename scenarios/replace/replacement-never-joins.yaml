version: 1
about: No node is drained for a replacement that never joins, and the first failure stops the others.
flags: [--max-node-age=20h]
groups:
  - {name: web, type: m5.xlarge, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
always: {running: 3, evicted: 0, draining: 0, nodes: "<=4"}
steps:
  - editGroups:
      - {name: web, boot: {neverJoins: true}}
    wait: 17m
    expect: {launched: 1, ended: {web/3: 1}, events: {RetirementDropped: 1}}
  - wait: 40m
    expect: {launched: 1}
