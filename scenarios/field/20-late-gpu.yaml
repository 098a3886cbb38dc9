version: 1
about: A GPU that shows 90 seconds after Ready, with no accelerator label, costs one node, also across a restart.
role: ca
groups:
  - {name: gpu, type: g4dn.xlarge, max: 5, startupDelay: 90s}
always: {launched: "<=1"}
steps:
  - workloads: [{name: train, replicas: 1, requests: {nvidia.com/gpu: 1}}]
    until: {ready: 1}
    within: 2m
  - restart: 10s
    wait: 5m
    expect: {running: 1}
