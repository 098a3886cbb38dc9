version: 1
about: With --node-info-cache-expire-time, what only a real node showed is forgotten that long after the last one.
flags: [--node-info-cache-expire-time=1h]
groups:
  - {name: main, zones: [a], max: 5, size: 1, resources: {example.com/licence: "1"}}
steps:
  - wait: 50m
    expect: {nodes: 0}
  - workloads: [{name: job, replicas: 1, requests: {example.com/licence: 1}}]
    until: {running: 1}
    within: 2m
  - scale: {job: 0}
    wait: 100m
  - scale: {job: 1}
    wait: 5m
    expect: {launched: 1, waits: {job InsufficientResources: 1}}
