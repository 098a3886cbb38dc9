version: 1
about: A pod with a hostPath holds its node.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1], spec: {volumes: [{name: data, hostPath: {path: /data}}]}}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 LocalStorageRequested: 1}}
  - flags: [--skip-nodes-with-local-storage=false]
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
