version: 1
about: The cluster keeps its minimum of cores.
flags: ["--cores-total=5:100"]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 ResourceMinimum: 1}}
  - flags: ["--cores-total=4:100"]
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
