version: 1
about: A small cluster with a pod that cannot run, a node that cannot go, a node that will, and a sold-out group.
groups:
  - {name: web, type: m5.large, min: 0, max: 10, size: 3}
  - {name: big, type: r5.xlarge, min: 0, max: 2, zones: [a]}
shortages:
  - {group: big}
workloads:
  - {name: shop, replicas: 2, cpu: 800m, memory: 1Gi, on: [web/0], budget: {maxUnavailable: 1}}
  - {name: ledger, kind: StatefulSet, replicas: 1, cpu: 100m, on: [web/1], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: hungry, kind: StatefulSet, replicas: 1, memory: 7300Mi}
steps:
  - wait: 2m
