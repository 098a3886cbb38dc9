version: 1
about: LaunchInstances gives one heavy instance for two units, which is no failure.
groups:
  - {name: main, types: [m5.xlarge, m5.large], weights: {m5.large: 1, m5.xlarge: 2}, zones: [a], max: 10}
steps:
  - workloads: [{name: web, replicas: 2, cpu: 1500m, apart: node}]
    until: {running: 2}
    within: 3m
    expect: {events: {LaunchFailed: 0}}
