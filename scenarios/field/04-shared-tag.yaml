version: 1
about: Another cluster's group with the same discovery tag gets no write, even for a pod that fits only there.
flags: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"]
groups:
  - {name: ours, min: 1, max: 5, size: 1}
  - {name: theirs, type: m5.4xlarge, max: 10, size: 3, cluster: staging}
workloads:
  - {name: large, replicas: 1, cpu: 8}
steps:
  - wait: 1h
    expect: {calls: {write theirs: 0}, nodes: {theirs: 3}, pending: 1, log: {OtherCluster: 1}}
