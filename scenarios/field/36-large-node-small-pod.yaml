version: 1
about: A large node with one small pod is reported, and replaced once the user asks, new node first.
groups:
  - {name: large, type: m5.4xlarge, max: 5, size: 1}
  - {name: small, type: m5.large, max: 5}
workloads:
  - {name: app, replicas: 1, cpu: 500m, on: [large]}
always: {pending: 0..1, killed: 0}
steps:
  - wait: 1h
    expect: {launched: 0, findings: {SavingForgone: 1}}
  - flags: [--replace-with-cheaper]
    restart: 1s
    until: {evicted: 1}
    within: 2m
    expect: {ready: {small: 1}}
  - wait: 90m
    expect: {nodes: {large: 0, small: 1}, launched: 1, evicted: 1, running: 1}
