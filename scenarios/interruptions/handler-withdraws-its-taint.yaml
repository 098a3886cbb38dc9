version: 1
about: A node stays if its maintenance is cancelled before its successor is ready.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 1}
workloads:
  - {name: app, replicas: 1, cpu: 3, on: [web]}
steps:
  - wait: 1m
  - editNodes: [{node: web/0, taints: ["aws-node-termination-handler/scheduled-maintenance=1:NoSchedule"]}]
    until: {launched: 1}
    within: 15s
  - editNodes: [{node: web/0, untaint: [aws-node-termination-handler/scheduled-maintenance]}]
    wait: 30m
    expect: {ended: {web/0: 0}, evicted: 0, nodes: 1}
