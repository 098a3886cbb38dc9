version: 1
about: With leave, davit suspends AZRebalance and removes both idle nodes of a zone.
groups:
  - {name: web, type: m5.xlarge, max: 12, size: 9}
workloads:
  - {name: busy, replicas: 7, cpu: 3, on: [web/a/0, web/b, web/c]}
always: {running: 7}
steps:
  - wait: 1h
    expect: {nodes: {web/a: 1, web/b: 3, web/c: 3}, launched: 0, suspended: 1, log: {RebalanceSuspended: 1}}
