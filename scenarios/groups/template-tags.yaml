version: 1
about: Template tags tell of a label and a taint that nothing else in AWS shows.
groups:
  - name: special
    zones: [a]
    max: 5
    hiddenLabels: {team: data}
    hiddenTaints: ["dedicated=data:NoSchedule"]
    tags:
      k8s.io/cluster-autoscaler/node-template/label/team: data
      k8s.io/cluster-autoscaler/node-template/taint/dedicated: "data:NoSchedule"
workloads:
  - {name: other, replicas: 1, cpu: 1}
steps:
  - {wait: 2m, expect: {launched: 0}}
  - workloads: [{name: job, replicas: 1, cpu: 1, nodeSelector: {team: data}, tolerate: [dedicated]}]
    wait: 2m
    expect: {launched: 1, running: {job: 1}}
