version: 1
about: Cluster Autoscaler's minimal policy is enough to scale up and down, and each denial is said once.
role: ca-minimal
flags: ["--nodes=1:10:main"]
groups:
  - {name: main, size: 1, min: 1, max: 10}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    until: {running: 3}
    within: 3m
  - remove: [web]
    wait: 3h
    expect: {nodes: 1, killed: 0, log: {"denies ec2:DescribeInstanceTypes": 1, "denies autoscaling:LaunchInstances": 1}}
