version: 1
about: A soft spread steers new nodes to the zones that have none of its pods, though they have more nodes.
groups:
  - {name: a, zones: [a], size: 1, max: 20}
  - {name: b, zones: [b], size: 3, max: 20}
workloads:
  - {name: web, replicas: 1, cpu: 1500m, softSpread: zone, on: [a]}
  - {name: busy, replicas: 3, cpu: 1500m, on: [b]}
steps:
  - scale: {web: 2}
    until: {running: 5}
    within: 3m
    expect: {launched: {a: 0, b: 1}}
