version: 1
about: A node with only DaemonSets goes at 55%. One with a pod that has local storage is explained, and goes once the pod allows it.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
  - {name: heavy, type: m5.xlarge, zones: [a], max: 5, size: 1, labels: {pool: heavy}}
workloads:
  - {name: agent, kind: DaemonSet, cpu: 2160m, nodeSelector: {pool: heavy}}
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: sidecar, replicas: 1, cpu: 100m, on: [web/1], spec: {volumes: [{name: cache, emptyDir: {}}]}}
steps:
  - wait: 15m
    expect: {nodes: {heavy: 0, web: 2}, stays: {web/1 LocalStorageRequested: 1}}
  - flags: [--skip-nodes-with-local-storage=false]
    restart: 1s
    wait: 15m
    expect: {nodes: 1, running: 2}
