version: 1
about: Where user data cannot be read, the taint of a group's only node is the group's, and a new node with it has started.
role: ca-minimal
flags: ["--nodes=1:5:main"]
groups:
  - {name: main, zones: [a], min: 1, max: 5, size: 1, taints: ["team=ml:NoSchedule"]}
steps:
  - wait: 1m
  - workloads: [{name: stranger, replicas: 1}]
    wait: 2m
    expect: {launched: 0, waits: {stranger UntoleratedTaint: 1}}
  - workloads: [{name: member, replicas: 2, cpu: 1500m, tolerate: [team]}]
    until: {running: 2}
    within: 2m
  - scale: {member: 1}
    wait: 12m
    expect: {launched: 1, nodes: 1}
