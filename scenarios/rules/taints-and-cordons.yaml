version: 1
about: A tainted or cordoned node is no room, for a pending pod or for one that would have to move.
groups:
  - {name: tainted, zones: [a], min: 1, max: 5, size: 1, taints: ["team=ml:NoSchedule"]}
  - {name: cordoned, zones: [a], min: 1, max: 1, size: 1}
  - {name: open, type: m5.xlarge, zones: [a], max: 5}
editNodes: [{node: cordoned, cordon: true}]
steps:
  - workloads: [{name: web, replicas: 1, cpu: 100m}]
    wait: 30m
    expect: {running: 1, launched: {open: 1, "*": 1}, stays: {open NoPlace: 1}}
  - editNodes: [{node: cordoned, cordon: false}]
    wait: 20m
    expect: {running: 1, nodes: {open: 0}, evicted: 1}
