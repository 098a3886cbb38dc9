version: 1
about: A taint that AWS does not show, and that the group's only node has, is the group's as soon as a second node has it too.
role: ca-minimal
flags: ["--nodes=1:5:main"]
groups:
  - {name: main, zones: [a], min: 1, max: 5, size: 1, taints: ["team=ml:NoSchedule"]}
steps:
  - wait: 1m
  - workloads: [{name: stranger, replicas: 1}]
    wait: 2m
    expect: {launched: 1, waits: {stranger UntoleratedTaint: 1}}
  - wait: 20m
    expect: {launched: 1, nodes: 1}
