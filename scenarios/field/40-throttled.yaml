version: 1
about: With half of all calls throttled davit still scales, and ends nothing because of a listing that broke off.
groups:
  - {name: main, size: 3, max: 20}
  - {name: second, type: r5.large, size: 1, max: 20}
workloads: [{name: web, replicas: 4, cpu: 1500m, on: [main, second]}]
always: {killed: 0, ended: 0}
steps:
  - wait: 1m
  - faults: [{kind: throttle, rate: 0.5}, {kind: partial, rate: 0.3}]
    scale: {web: 10}
    until: {running: 10}
    within: 5m
  - wait: 1h
    expect: {launched: 6, calls: {DescribeAutoScalingGroups: "<=450"}}
