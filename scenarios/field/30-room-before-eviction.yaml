version: 1
about: A Spot warning brings a node at once even while a budget keeps the warned node's pods from being evicted.
flags: ["--interruption-queue=interruptions"]
groups:
  - {name: spot, type: m5.large, spot: true, max: 10, perZone: [0, 1, 1]}
workloads:
  - {name: web, replicas: 2, cpu: 1500m, on: [spot], budget: {maxUnavailable: 0}}
steps:
  - wait: 1m
  - interrupt: [spot/0]
    wait: 3s
    expect: {launched: 1, evicted: 0}
