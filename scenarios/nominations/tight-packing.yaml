version: 1
about: Small pods are steered to the gaps beside the large ones, so that the four planned nodes are enough.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 20}
workloads:
  - {name: small, replicas: 4, cpu: 800m}
  - {name: large, replicas: 4, cpu: 3}
steps:
  - until: {running: 8}
    within: 1m
  - settle: 1m
    expect: {launched: 4, kubeCalls: {update pods/status: 8..16}}
