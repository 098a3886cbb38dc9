version: 1
about: Thirty node-sized pods with a hard zone spread get 10/10/10 from three groups in one plan.
groups:
  - {name: a, zones: [a], max: 20}
  - {name: b, zones: [b], max: 20}
  - {name: c, zones: [c], max: 20}
steps:
  - workloads: [{name: web, replicas: 30, cpu: 1500m, spread: zone}]
    wait: 5s
    expect: {launched: {a: 10, b: 10, c: 10}}
  - wait: 20m
    expect: {running: 30, launched: 30}
