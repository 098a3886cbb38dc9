version: 1
about: A single replica under a budget keeps its node, the budget is named, and an empty node goes instead.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 3}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: single, replicas: 1, cpu: 200m, on: [web/1], startAfter: 4m, budget: {minAvailable: 1}}
always: {running: {single: ">=1"}}
steps:
  - wait: 1h
    expect: {ended: {web/1: 0, web/2: 1}, stays: {web/1 NotEnoughPdb: 1}, events: {DrainFailed: 0}}
