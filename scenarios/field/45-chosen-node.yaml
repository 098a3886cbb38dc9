version: 1
about: A node that the user marks is replaced, new node first.
groups:
  - {name: web, type: m5.xlarge, max: 6, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
steps:
  - editNodes:
      - {node: web/1, annotations: {davit/retire: "true"}}
    until: {evicted: 1}
    within: 2m
    expect: {ready: 4}
  - wait: 1h
    expect: {ended: {web/1: 1, web: 1}, nodes: 3, running: 3}
