version: 1
about: When the scheduler keeps refusing a pod that seems to fit, davit says so and tries one node, once.
groups:
  - {name: main, zones: [a], min: 1, max: 10, size: 1}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 100m, refused: true}]
    wait: 2h
    expect: {launched: 1, nodes: 1, events: {Disputed: 1}}
