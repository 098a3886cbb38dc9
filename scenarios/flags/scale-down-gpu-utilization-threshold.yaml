version: 1
about: GPUs alone decide on a GPU node.
flags: [--scale-down-gpu-utilization-threshold=0.2]
groups:
  - {name: web, type: g4dn.12xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, requests: {nvidia.com/gpu: 3}, on: [web/0]}
  - {name: light, replicas: 1, cpu: 40, requests: {nvidia.com/gpu: 1}, on: [web/1]}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 Utilized: 1}}
  - flags: []
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
