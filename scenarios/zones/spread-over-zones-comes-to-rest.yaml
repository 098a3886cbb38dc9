version: 1
about: Three small pods with a hard spread over zones have a node each, and scale-down and scale-up do not chase each other.
groups:
  - {name: main, size: 3, max: 20}
workloads: [{name: web, replicas: 3, cpu: 200m, spread: zone, on: [main]}]
steps:
  - wait: 2h
    expect: {running: 3, launched: 0}
  - settle: 1h
