version: 1
about: The cluster keeps its minimum of each type of GPU.
flags: ["--gpu-total=t4:2:8"]
groups:
  - {name: web, type: g4dn.xlarge, zones: [a], max: 9, size: 2, labels: {k8s.amazonaws.com/accelerator: t4}}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
steps:
  - wait: 15m
    expect: {ended: 0, stays: {web/1 ResourceMinimum: 1}}
  - flags: ["--gpu-total=t4:1:8"]
    restart: 1s
    wait: 21m
    expect: {ended: {web/1: 1}, killed: 0}
