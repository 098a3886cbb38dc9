version: 1
about: A group that answers a recommendation itself is not doubled.
flags: [--interruption-queue=interruptions]
groups:
  - {name: web, type: m5.xlarge, zones: [a], spot: true, capacityRebalance: true, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
always: {killed: 0}
steps:
  - wait: 1m
  - recommend: [web/0]
    wait: 15m
    expect: {ended: {web/0: 1}, launched: 1, running: 3}
