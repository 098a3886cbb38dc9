version: 1
about: Another cluster's group carries the same discovery tag. davit never writes to it.
flags: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"]
groups:
  - {name: prod-workers, type: m5.large, min: 1, max: 10, size: 1}
  - {name: staging-workers, cluster: staging, type: m5.4xlarge, max: 10, size: 3}
always: {calls: {write staging-workers: 0}}
steps:
  - say: The three instances of staging-workers have no Node here. Taken for failed launches, they would be ended after 15 minutes.
    wait: 30m
    expect: {nodes: {staging-workers: 3}}
  - say: A pod arrives that would fit only on the other cluster's large nodes.
    workloads: [{name: large, replicas: 1, cpu: 8}]
    wait: 5m
    expect: {pending: 1}
  - say: This cluster's own group scales as usual.
    workloads: [{name: web, replicas: 3, cpu: 1500m}]
    wait: 5m
    expect: {running: {web: 3}, nodes: {staging-workers: 3}}
