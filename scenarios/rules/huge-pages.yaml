version: 1
about: Huge pages are learned from a real node. They limit a new node's pods, and keep those pods from moving to a node without.
groups:
  - {name: plain, zones: [a], min: 1, max: 5, size: 1}
  - {name: paged, zones: [a], max: 5, size: 1, resources: {hugepages-2Mi: 1Gi}}
steps:
  - workloads: [{name: db, replicas: 3, requests: {hugepages-2Mi: 512Mi}}]
    wait: 30m
    expect: {running: 3, launched: {plain: 0, paged: 1}, evicted: 0, nodes: {paged: 2}}
