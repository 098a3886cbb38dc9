version: 1
about: A group's scale-down waits for its instance refresh.
flags: [--scale-down-unneeded-time=1m]
timing: {step: 10m}
groups:
  - {name: web, type: m5.xlarge, zones: [a], min: 1, max: 12, size: 3}
workloads:
  - {name: busy, replicas: 1, cpu: 3, on: [web/0]}
always: {killed: 0}
steps:
  - editGroups:
      - {name: web, refresh: true}
    wait: 15m
    expect: {desired: 3, calls: {Terminate*: 0}, stays: {web GroupUpdating: 3}}
  - wait: 1h
    expect: {nodes: 1, running: 1}
