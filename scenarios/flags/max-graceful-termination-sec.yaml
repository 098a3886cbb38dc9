version: 1
about: An evicted pod gets no more grace than that.
flags: [--max-graceful-termination-sec=90]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1], stopAfter: 20m, spec: {terminationGracePeriodSeconds: 1800}}
steps:
  - until: {evicted: {light: 1}}
    within: 11m
  - wait: 89s
    expect: {ended: {web/1: 0}}
  - wait: 10s
    expect: {ended: {web/1: 1}}
