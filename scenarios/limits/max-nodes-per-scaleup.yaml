version: 1
about: --max-nodes-per-scaleup cuts a launch into steps.
flags: [--max-nodes-per-scaleup=2]
groups:
  - {name: main, zones: [a], max: 20}
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m}]
    until: {running: 5}
    within: 5m
    expect: {launched: 5, calls: {LaunchInstances: 3}}
