version: 1
about: By default a launch in another group delays nothing.
flags: [--scale-down-delay-after-add=30m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
  - {name: other, type: m5.xlarge, zones: [a], max: 9, labels: {pool: other}}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
steps:
  - workloads:
      - {name: large, replicas: 1, cpu: 3, memory: 12Gi, nodeSelector: {pool: other}}
  - wait: 10m
    expect: {ended: {web/1: 0}}
  - wait: 10s
    expect: {ended: {web/1: 1}}
