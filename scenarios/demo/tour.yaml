version: 1
about: "A day in a shop's cluster: load arrives, nodes come in the right zones, load leaves, nodes go."
start: 2027-01-04T09:00:00Z
flags: [--interruption-queue=interruptions]
groups:
  - {name: general, type: m5.xlarge, min: 1, max: 20, size: 1}
  - {name: compute, type: c5.2xlarge, max: 20}
  - {name: memory, type: r5.xlarge, max: 10}
  - {name: spot, type: m5.2xlarge, spot: true, max: 10, labels: {pool: batch}, taints: ["batch=true:NoSchedule"]}
workloads:
  - {name: logs, kind: DaemonSet, cpu: 100m, memory: 128Mi, tolerate: [batch]}
  - {name: storefront, replicas: 2, cpu: 500m, memory: 1Gi, on: [general], budget: {maxUnavailable: 1}}
always: {killed: 0}
steps:
  - wait: 1m
  - say: "Morning traffic: 18 API pods that need mostly CPU, spread over the zones."
    workloads: [{name: api, replicas: 18, cpu: 1200m, memory: 1Gi, spread: zone}]
    wait: 10m
    expect: {pending: 0, nodes: {compute/a: 1, compute/b: 1, compute/c: 1}}
  - say: A database starts. It needs 24Gi, and its volume is in us-east-1c.
    workloads: [{name: orders-db, kind: StatefulSet, replicas: 1, cpu: 2, memory: 24Gi, volume: {zones: [us-east-1c]}}]
    wait: 10m
    expect: {pending: 0, nodes: {memory: 1, memory/c: 1}}
  - say: Batch work arrives for the Spot group, whose zone us-east-1a is sold out.
    shortages: [{group: spot, zone: a}]
    workloads: [{name: reports, replicas: 4, cpu: 3, memory: 8Gi, nodeSelector: {pool: batch}, tolerate: [batch]}]
    wait: 10m
    expect: {pending: 0, nodes: {spot: 2, spot/a: 0}}
  - say: AWS gives two minutes' notice on a Spot node.
    interrupt: [spot/0]
    wait: 10m
    expect: {pending: 0, nodes: {spot: 2}}
  - say: Someone asks for a pod with 64 CPUs.
    workloads: [{name: typo, replicas: 1, cpu: 64}]
    wait: 5m
    expect: {pending: 1}
  - say: "Evening: the batch work and the typo go, and the API drops to 3 pods."
    remove: [reports, typo]
    scale: {api: 3}
    wait: 40m
    expect: {pending: 0, nodes: {spot: 0}}
  - say: "Night: the API and the database stop."
    scale: {api: 0, orders-db: 0}
    wait: 25m
    expect: {pending: 0, nodes: 1}
