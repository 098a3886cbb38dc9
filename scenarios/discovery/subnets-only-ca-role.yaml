version: 1
about: A group that lists only subnets grows from zero also where subnets cannot be read.
role: ca
groups:
  - {name: main, subnetsOnly: true, max: 10}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    until: {running: 3}
    within: 3m
    expect: {launched: 3}
