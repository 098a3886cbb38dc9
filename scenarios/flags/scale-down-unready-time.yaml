version: 1
about: A dead node goes once it has been so for that long. Kubernetes takes 40 seconds to notice.
flags: [--scale-down-unready-time=2m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
steps:
  - hang: [web/1]
  - wait: 160s
    expect: {ended: {web/1: 0}}
  - wait: 10s
    expect: {ended: {web/1: 1}}
