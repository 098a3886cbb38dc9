version: 1
about: Without eks:DescribeNodegroup, davit names the missing permission.
role: {name: ca, deny: [eks:DescribeNodegroup]}
groups:
  - {name: batch, managed: true, zones: [a], max: 5, labels: {pool: batch}}
steps:
  - workloads: [{name: web, replicas: 1, nodeSelector: {eks.amazonaws.com/nodegroup: batch}}]
    wait: 10m
    expect: {launched: 1, running: 1, log: {"eks:DescribeNodegroup": 1}}
