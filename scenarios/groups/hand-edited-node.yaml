version: 1
about: A label and a taint that someone puts on a group's only node are not taken for the group's.
role: ca
groups:
  - {name: main, zones: [a], min: 1, max: 5, size: 1}
steps:
  - wait: 1m
  - editNodes: [{node: main, labels: {debug: "true"}, taints: ["debug=true:NoSchedule"]}]
    wait: 2m
  - workloads: [{name: picky, replicas: 1, nodeSelector: {debug: "true"}}]
    wait: 2m
    expect: {launched: 0}
  - workloads: [{name: web, replicas: 1}]
    wait: 2m
    expect: {launched: 1, running: {web: 1}}
