version: 1
about: The room that a group's static pods take is learned, and left out of its new nodes.
groups:
  - {name: main, zones: [a], min: 1, max: 10, size: 1}
workloads:
  - {name: proxy, kind: Static, cpu: 500m}
steps:
  - wait: 1m
  - workloads: [{name: web, replicas: 4, cpu: 900m}]
    wait: 10s
    expect: {launched: 3}
  - wait: 10m
    expect: {running: 4, launched: 3}
