version: 1
about: A dry run plans a launch and a removal, and writes nothing.
flags: [--dry-run]
groups:
  - {name: idle, max: 5, size: 1}
  - {name: large, type: m5.2xlarge, max: 5}
workloads:
  - {name: app, replicas: 1, cpu: 4}
steps:
  - wait: 1h
    expect: {calls: {write: 0}, kubeCalls: {write: 0}, log: {"would*large": 1, "would*idle": 1}}
