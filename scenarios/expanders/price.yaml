version: 1
about: The price expander compares Spot prices too.
flags: ["--expander=price"]
groups:
  - {name: small, type: m5.large, zones: [a], max: 20}
  - {name: large, type: r5.4xlarge, zones: [a], max: 20}
  - {name: spot, type: r5.large, spot: true, zones: [a], max: 20}
  - {name: fast, type: m5n.large, zones: [a], max: 20, labels: {net: fast}}
steps:
  - workloads:
      - {name: web, replicas: 3, cpu: 1500m}
      - {name: edge, replicas: 1, cpu: 1600m, nodeSelector: {net: fast}}
    until: {running: 4}
    within: 3m
    expect: {launched: {"*": 4, spot: 3, fast: 1}}
