version: 1
about: A softly spread service is not folded into one zone.
groups:
  - {name: web, type: m5.xlarge, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 200m, on: [web], softSpread: zone}
steps:
  - wait: 1h
    expect: {nodes: 2, evicted: 1, stays: {web FoldsSpread: 2}}
