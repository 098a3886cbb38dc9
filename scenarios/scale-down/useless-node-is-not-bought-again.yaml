version: 1
about: A node that turns out not to take its pod goes again, and such launches end.
groups:
  - {name: web, zones: [a], max: 5, hiddenTaints: ["secret=true:NoSchedule"]}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - wait: 90m
    expect: {launched: 1, nodes: 0, waits: {app Fruitless: 1}}
