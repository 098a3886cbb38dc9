version: 1
about: Nothing is removed on a view that has stopped following the cluster.
groups:
  - {name: web, max: 5, size: 1}
steps:
  - wait: 9m
  - brokenWatch: true
    wait: 20m
    expect: {nodes: 1, draining: 0}
  - brokenWatch: false
    wait: 1m
    expect: {nodes: 0}
