version: 1
about: A restart does not start a node's timer again.
groups:
  - {name: web, max: 5, size: 1}
steps:
  - wait: 8m
  - restart: 30s
    wait: 130s
    expect: {nodes: 0}
