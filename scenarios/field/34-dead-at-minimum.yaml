version: 1
about: Dead nodes of a group at its minimum are replaced, one at a time.
groups:
  - {name: web, type: m5.xlarge, min: 6, max: 6, size: 6}
workloads:
  - {name: busy, replicas: 6, cpu: 3, on: [web]}
always: {desired: 6}
steps:
  - hang: [web/0, web/1]
    wait: 20m
    expect: {ended: 0}
  - wait: 2m
    expect: {ended: 1}
  - wait: 8m
    expect: {ended: {web/0: 1, web/1: 1, web: 2}, ready: 6, running: 6}
