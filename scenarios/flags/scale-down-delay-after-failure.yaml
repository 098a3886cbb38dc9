version: 1
about: A failed drain delays the group's next removal.
flags: [--scale-down-delay-after-failure=40m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: light, replicas: 1, cpu: 200m, on: [web/1]}
kubernetes: {deny: [create pods/eviction]}
steps:
  - until: {events: {DrainFailed: 1}}
    within: 13m
  - deny: []
    wait: 39m
    expect: {ended: 0, draining: 0, cordoned: 0}
  - wait: 2m
    expect: {ended: {web/1: 1}}
