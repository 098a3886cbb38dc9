version: 1
about: Node Termination Handler's taints for a rebalance recommendation and for maintenance replace their nodes, new nodes first.
groups:
  - {name: web, type: m5.xlarge, spot: true, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
always: {pending: "<=1", killed: 0}
steps:
  - wait: 1m
  - editNodes:
      - {node: web/0, taints: ["aws-node-termination-handler/rebalance-recommendation=1:NoSchedule"]}
      - {node: web/1, taints: ["aws-node-termination-handler/scheduled-maintenance=1:NoSchedule"]}
    wait: 15s
    expect: {launched: 2, evicted: 0}
  - wait: 5m
    expect: {ended: {web/0: 1, web/1: 1}, launched: 2, running: 3, desired: 3}
