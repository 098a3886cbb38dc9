version: 1
about: A type that is sold out in one zone is avoided there in every group, and bought again once it is back.
groups:
  - {name: first, type: m5a.large, zones: [a, b], max: 10, suspended: [AZRebalance]}
  - {name: second, type: m5a.large, zones: [a], max: 10}
  - {name: dearer, type: r5.large, zones: [a], max: 10}
shortages: [{type: m5a.large, zone: a}]
steps:
  - workloads: [{name: in-a, replicas: 1, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}]
    wait: 2s
    expect: {launched: {dearer: 1}, events: {LaunchFailed: 1}}
  - workloads: [{name: in-b, replicas: 1, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1b}}]
    wait: 2s
    expect: {launched: {first/b: 1}}
  - say: The back-off outlasts a restart.
    restart: 5s
    scale: {in-a: 2}
    wait: 1m
    expect: {launched: {dearer: 2}, events: {LaunchFailed: 1}}
  - {clear: [shortages], wait: 5m}
  - scale: {in-a: 3}
    wait: 1m
    expect: {launched: {dearer: 2, "*": 4}, running: 4}
