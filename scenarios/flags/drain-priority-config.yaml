version: 1
about: Pods are evicted in bands, lowest priority first, each band with its own grace.
flags: ["--drain-priority-config=1000:300,0:60"]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1], stopAfter: 20m, spec: {terminationGracePeriodSeconds: 1800}}
  - {name: vital, replicas: 1, cpu: 200m, on: [web/1], stopAfter: 20m, spec: {priority: 2000, terminationGracePeriodSeconds: 1800}}
steps:
  - until: {evicted: {light: 1}}
    within: 11m
  - wait: 59s
    expect: {evicted: {vital: 0}}
  - wait: 5m
    expect: {evicted: {vital: 1}, ended: 0}
  - wait: 10s
    expect: {ended: {web/1: 1}}
