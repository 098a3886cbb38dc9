version: 1
about: Devices claimed through Dynamic Resource Allocation wake the group that has had them, however late they show.
role: ca
groups:
  - {name: plain, zones: [a], max: 5}
  - {name: gpu, type: g4dn.xlarge, zones: [a], max: 5, size: 1, startupDelay: 90s}
kubernetes: {devices: {gpu: 2}}
steps:
  - until: {nodes: 0}
    within: 15m
  - restart: 1m
    wait: 3m
  - workloads: [{name: train, replicas: 3, devices: 1}]
    wait: 30m
    expect: {running: 3, launched: {plain: 0, gpu: 2}, evicted: 0}
  - scale: {train: 1}
    wait: 15m
    expect: {running: 1, nodes: 1}
