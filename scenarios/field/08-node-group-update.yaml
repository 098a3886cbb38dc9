version: 1
about: A node group's scale-down waits for its update, and its scale-up does not.
flags: [--scale-down-unneeded-time=1m, --scale-down-delay-after-add=1m]
timing: {step: 10m, managedHook: 15m}
groups:
  - {name: web, type: m5.xlarge, managed: true, min: 1, max: 12, size: 3}
workloads:
  - {name: busy, replicas: 3, cpu: 3, on: [web], budget: {maxUnavailable: 1}}
always: {killed: 0}
steps:
  - editGroups:
      - {name: web, update: true}
    wait: 8m
    expect: {nodes: 6, calls: {Terminate*: 0}, stays: {web GroupUpdating: 6}}
  - scale: {busy: 7}
    until: {running: 7}
    within: 2m
  - scale: {busy: 3}
    wait: 2h
    expect: {running: 3, nodes: 3..4}
