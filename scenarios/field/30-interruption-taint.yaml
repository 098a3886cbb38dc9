version: 1
about: Node Termination Handler's taint brings a node for the doomed pods at once, and the group ends no larger than it needs.
role: ca
groups:
  - {name: spot, spot: true, zones: [a], max: 10, size: 2}
workloads:
  - {name: web, replicas: 2, cpu: 1500m, on: [spot]}
steps:
  - wait: 1m
  - interrupt: [spot/0]
    editNodes: [{node: spot/0, taints: ["aws-node-termination-handler/spot-itn=1:NoSchedule"]}]
    wait: 5s
    expect: {launched: 1}
  - wait: 110s
    expect: {running: 2, killed: 0}
  - wait: 5m
    expect: {launched: 1, nodes: 2, desired: 2}
