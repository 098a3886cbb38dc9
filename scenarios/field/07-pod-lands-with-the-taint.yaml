version: 1
about: A protected pod that lands just as its node is tainted stops the drain.
groups:
  - {name: web, zones: [a], max: 5, size: 1}
  - {name: other, zones: [a], min: 1, max: 1, size: 1}
workloads:
  - {name: precious, cpu: 100m, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
steps:
  - until: {draining: 1}
    within: 11m
  - bind: {precious: web/0}
    wait: 1h
    expect:
      nodes: 2
      running: 1
      evicted: 0
      draining: 0
      cordoned: 0
      excluded: 0
      events: {DrainUndone PodLanded: 1}
      stays: {web NotSafeToEvict: 1}
