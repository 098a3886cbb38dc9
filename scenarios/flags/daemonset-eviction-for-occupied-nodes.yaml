version: 1
about: DaemonSet pods of a drained node are left alone if asked.
flags: [--daemonset-eviction-for-occupied-nodes=false]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
  - {name: agent, kind: DaemonSet, cpu: 50m}
steps:
  - wait: 11m
    expect: {nodes: 1, evicted: {agent: 0, light: 1}}
