version: 1
about: A hard spread over nodes counts the full ones as empty domains, so each new node takes one pod.
groups:
  - {name: main, zones: [a], max: 10, size: 1}
workloads:
  - {name: busy, replicas: 1, cpu: 1900m, on: [main]}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 100m, spread: node}]
    wait: 30m
    expect: {running: 4, launched: 3, evicted: 0}
