version: 1
about: An instance in Standby is neither capacity nor a failure, and is never ended.
groups:
  - {name: main, zones: [a], max: 5, size: 2}
workloads:
  - {name: web, replicas: 1, cpu: 1500m, on: [main/0]}
steps:
  - standby: [main/1]
    editNodes: [{node: main/1, cordon: true}]
    wait: 1m
  - scale: {web: 2}
    wait: 1h
    expect: {running: 2, launched: 1, desired: 2, calls: {"Terminate*": 0}}
