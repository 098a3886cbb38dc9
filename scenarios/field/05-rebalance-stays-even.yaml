version: 1
about: Without leave to suspend AZRebalance, only one of two idle nodes in a zone goes, and the cost is reported.
role: ca
groups:
  - {name: web, type: m5.xlarge, max: 12, size: 9}
workloads:
  - {name: busy, replicas: 7, cpu: 3, on: [web/a/0, web/b, web/c]}
always: {skew: "<=1", running: 7}
steps:
  - wait: 2h
    expect: {nodes: {web/a: 2, web/b: 3, web/c: 3}, launched: 0, findings: {BalanceCost web: 1}, stays: {web/a ZoneBalance: 1}}
