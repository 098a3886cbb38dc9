version: 1
about: One zone of a hard spread is sold out for a while, and afterwards every pod runs.
groups:
  - {name: a, zones: [a], size: 1, max: 20}
  - {name: b, zones: [b], size: 1, max: 20}
  - {name: c, zones: [c], size: 1, max: 20}
workloads: [{name: web, replicas: 3, cpu: 1500m, spread: zone, on: [a, b, c]}]
shortages: [{zone: c, for: 30m}]
steps:
  - scale: {web: 15}
    wait: 25m
    expect: {running: 5}
  - until: {running: 15}
    within: 1h
