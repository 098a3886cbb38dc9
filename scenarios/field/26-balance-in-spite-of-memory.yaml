version: 1
about: Balancing takes in an empty group whose memory and price differ a little.
flags: [--balance-similar-node-groups, --balancing-ignore-label=node.kubernetes.io/instance-type]
groups:
  - {name: a, type: m5.large, zones: [a], size: 1, max: 20}
  - {name: b, type: m5a.large, zones: [b], size: 1, max: 20, labels: {ami: new}}
  - {name: c, type: m6i.large, zones: [c], max: 20}
workloads: [{name: web, replicas: 2, cpu: 1500m, on: [a, b]}]
steps:
  - scale: {web: 12}
    until: {running: 12}
    within: 3m
    expect: {nodes: {a: 4, b: 4, c: 4}}
