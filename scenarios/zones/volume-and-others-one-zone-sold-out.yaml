version: 1
about: A node group's third zone is sold out. Pods that need no zone still run, and little is bought for the one that does.
groups:
  - {name: main, managed: true, size: 3, max: 30}
workloads: [{name: web, replicas: 3, cpu: 1500m, on: [main]}]
shortages: [{zone: c}]
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    scale: {web: 11}
    until: {running: {web: 11}}
    within: 3m
  - wait: 3h
    expect: {running: {web: 11}, launched: "<=12", killed: 0}
