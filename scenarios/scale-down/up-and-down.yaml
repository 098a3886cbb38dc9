version: 1
about: Load arrives and nodes come; load leaves and they go.
groups:
  - {name: web, type: m5.xlarge, min: 1, max: 10, size: 1}
steps:
  - workloads:
      - {name: web, replicas: 9, cpu: 1, memory: 1Gi}
    until: {running: 9}
    within: 2m
    expect: {nodes: 3, launched: 2}
  - scale: {web: 2}
    wait: 9m
    expect: {nodes: 3, unneeded: 2}
  - wait: 5m
    expect: {nodes: 1, desired: 1, running: 2, killed: 0}
