version: 1
about: A young node is not replaced for its price.
flags: [--replace-with-cheaper, --replace-min-node-age=2h]
groups:
  - {name: large, type: m5.4xlarge, max: 5}
  - {name: small, type: m5.large, max: 5}
workloads:
  - {name: batch, kind: Job, replicas: 1, cpu: 12, runFor: 10m}
  - {name: app, replicas: 1, cpu: 500m}
steps:
  - wait: 2h
    expect: {nodes: {large: 1, small: 0}, evicted: 0}
  - wait: 5m
    expect: {nodes: {large: 0, small: 1}, running: {app: 1}}
