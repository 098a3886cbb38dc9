version: 1
about: An empty managed group's label and taint are known with no template tags.
role: ca
groups:
  - {name: batch, managed: true, zones: [a], max: 5, labels: {pool: batch}, taints: ["team=ml:NoSchedule"]}
steps:
  - workloads: [{name: stranger, replicas: 1, nodeSelector: {pool: batch}}]
    wait: 3m
    expect: {launched: 0, waits: {stranger UntoleratedTaint: 1}}
  - workloads: [{name: member, replicas: 1, nodeSelector: {pool: batch}, tolerate: [team]}]
    wait: 3m
    expect: {launched: 1, running: {member: 1}}
