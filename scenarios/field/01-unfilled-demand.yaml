version: 1
about: Demand that AWS cannot fill never costs a busy node, even when an instance arrives late.
role: ca
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 10, size: 2}
workloads:
  - {name: busy, replicas: 2, cpu: 3, on: [web]}
shortages:
  - {remaining: 2}
always: {ended: {web/0: 0, web/1: 0}, killed: 0}
steps:
  - say: The group is raised to 5, and one launch fails.
    workloads:
      - {name: wave, replicas: 3, cpu: 3}
    wait: 3m
    expect: {desired: 5, nodes: 4, pending: 1}
  - say: The need goes away, and then capacity returns.
    scale: {wave: 2}
    wait: 5m
  - clear: [shortages]
    wait: 30m
    expect: {nodes: 4, desired: 4, running: 4, evicted: 0}
