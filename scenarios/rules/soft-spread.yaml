version: 1
about: A soft spread steers the choice of zones, and scale-down does not fold the service into one.
groups:
  - {name: in-a, zones: [a], max: 10}
  - {name: in-b, zones: [b], max: 10}
steps:
  - workloads: [{name: web, replicas: 4, cpu: 1500m, softSpread: zone}]
    wait: 5m
    expect: {running: 4, launched: {in-a: 2, in-b: 2}}
  - workloads: [{name: web, replicas: 2, cpu: 100m, softSpread: zone}]
    wait: 40m
    expect: {running: 2, nodes: {in-a: 1, in-b: 1}, stays: {"* FoldsSpread": 2}}
