version: 1
about: davit's hook holds an instance for as long as its pod takes to stop, also across a restart, and room comes at once.
groups:
  - {name: web, zones: [a], max: 5, size: 1}
workloads:
  - {name: slow, replicas: 1, cpu: 1500m, on: [web], stopAfter: 25m, spec: {terminationGracePeriodSeconds: 1800}}
always: {killed: 0}
steps:
  - wait: 1m
    expect: {hooks: 1}
  - retire: [web/0]
    wait: 3m
    expect: {evicted: 1, launched: 1, running: 1}
  - restart: 30s
    wait: 20m
    expect: {calls: {CompleteLifecycleAction: 0}}
  - wait: 5m
    expect: {calls: {CompleteLifecycleAction: 1}, nodes: 1, launched: 1, desired: 1}
