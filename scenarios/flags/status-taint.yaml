version: 1
about: A new node is planned without a status taint, even if the group's tags or nodes have it.
groups:
  - {name: web, max: 3, tags: {k8s.io/cluster-autoscaler/node-template/taint/busy: "true:NoSchedule"}}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - {wait: 2m, expect: {launched: 0}}
  - flags: [--status-taint=busy]
    restart: 1s
    wait: 3m
    expect: {launched: 1, running: 1}
