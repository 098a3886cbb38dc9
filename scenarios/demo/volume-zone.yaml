version: 1
about: A StatefulSet's pod returns to a volume whose zone has no node. davit launches one node there, in one step.
groups:
  - {name: workers, managed: true, type: m5a.large, min: 1, max: 10, size: 3}
workloads:
  - {name: web, replicas: 2, cpu: 1500m, on: [workers/a, workers/b]}
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 1, memory: 2Gi, volume: {zones: [us-east-1c]}, on: [workers/c]}
steps:
  - say: The StatefulSet is scaled to zero, and its node in us-east-1c goes.
    scale: {db: 0}
    wait: 20m
    expect: {nodes: {workers/c: 0}}
  - say: It is scaled up again. Its volume is still in us-east-1c.
    scale: {db: 1}
    wait: 5m
    expect: {running: {db: 1}, launched: {workers: 1, workers/c: 1}}
  - say: It is scaled to zero once more.
    scale: {db: 0}
    wait: 25m
  - say: This time the zone is sold out. A node elsewhere would not help, so davit buys none.
    shortages: [{zone: c}]
    scale: {db: 1}
    wait: 4m
    expect: {pending: 1, launched: 1}
  - say: The zone recovers, and davit tries it again when its back-off ends.
    clear: [shortages]
    wait: 20m
    expect: {running: {db: 1}, launched: {workers: 2, workers/c: 2}}
