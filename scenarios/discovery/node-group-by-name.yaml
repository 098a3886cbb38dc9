version: 1
about: --nodes names an EKS node group, and another cluster has one of the same name.
role: ca
flags: ["--nodes=1:10:managed-m5n-1"]
groups:
  - {name: theirs, managed: true, nodegroup: managed-m5n-1, cluster: staging, type: m5n.large, size: 1, max: 10}
  - {name: ours, managed: true, nodegroup: managed-m5n-1, type: m5n.large, size: 1, max: 10}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    until: {running: 3}
    within: 3m
    expect: {nodes: {ours: 3}, calls: {write theirs: 0}, findings: {fault: 0}}
