version: 1
about: Neither a new launch template nor a restart replaces a node.
groups:
  - {name: web, type: m5.xlarge, max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 3, on: [web]}
steps:
  - editGroups:
      - {name: web, boot: {labels: {generation: "2"}}}
    restart: 10s
    wait: 90m
    expect: {launched: 0, ended: 0, evicted: 0}
