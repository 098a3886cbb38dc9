version: 1
about: Of two nodes whose pods each fit the same gap, one goes, and none comes back.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 3}
workloads:
  - {name: busy, replicas: 1, cpu: 2, on: [web/0]}
  - {name: first, replicas: 1, cpu: 1900m, on: [web/1], apart: node, labels: {app: light}}
  - {name: second, replicas: 1, cpu: 1900m, on: [web/2], apart: node, labels: {app: light}}
steps:
  - wait: 90m
    expect: {nodes: 2, launched: 0, evicted: 1, running: 3, stays: {web NoPlace: 1}}
