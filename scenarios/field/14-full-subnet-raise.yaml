version: 1
about: A full subnet that two groups share sends the pods to another zone, by raising desired capacity.
role: ca
groups:
  - {name: first, type: m5a.large, zones: [a], max: 10}
  - {name: second, type: m5.large, zones: [a], max: 10}
  - {name: other, type: r5.large, zones: [b], max: 10}
shortages: [{kind: subnet, zone: a, remaining: 1}]
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m}]
    until: {running: 5}
    within: 3m
    expect: {launched: {first: 1, other: 4}, calls: {write second: 0}}
