version: 1
about: While budgets cannot be read, only empty nodes go.
kubernetes: {deny: [watch poddisruptionbudgets]}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 3}
workloads:
  - {name: light, replicas: 2, cpu: 200m, on: [web]}
steps:
  - wait: 1h
    expect: {nodes: 2, evicted: 0, stays: {web Unreadable: 2}}
