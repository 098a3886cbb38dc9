version: 1
about: A group that cannot launch is passed over, and one that cannot terminate is not drained.
groups:
  - {name: frozen, type: m5a.large, zones: [a], max: 5, size: 1, suspended: [Launch, Terminate]}
  - {name: other, zones: [a], max: 5}
steps:
  - workloads: [{name: web, replicas: 2, cpu: 1500m}]
    wait: 2m
    expect: {running: 2, launched: {other: 1}}
  - scale: {web: 0}
    wait: 30m
    expect: {nodes: {frozen: 1, other: 0}, calls: {"Launch* frozen": 0, "SetDesired* frozen": 0, "Terminate* frozen": 0}, stays: {frozen ProcessSuspended: 1}}
