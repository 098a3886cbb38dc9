version: 1
about: With scale-down off, no node goes.
flags: [--scale-down-enabled=false]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 ScaleDownOff: 1}}
  - flags: []
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
