version: 1
about: A Spot shortage or quota says nothing of On-Demand nodes of the same type, nor a standard quota of GPU nodes.
flags: [--expander=price]
groups:
  - {name: spot, spot: true, zones: [a], max: 10}
  - {name: plain, zones: [a], max: 10}
  - {name: gpu, type: g4dn.xlarge, spot: true, zones: [a], max: 10, taints: ["gpu=1:NoSchedule"]}
shortages: [{kind: quota, market: spot, type: m5.*, vcpus: 2}]
steps:
  - workloads: [{name: app, replicas: 3, cpu: 1500m}]
    wait: 3s
    expect: {launched: {spot: 1, plain: 2}}
  - workloads: [{name: train, replicas: 1, tolerate: [gpu], requests: {nvidia.com/gpu: 1}}]
    wait: 3s
    expect: {launched: {gpu: 1}}
