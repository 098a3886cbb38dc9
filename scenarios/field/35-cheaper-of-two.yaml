version: 1
about: Of two groups that fit, the cheaper grows, and a price override changes which that is.
groups:
  - {name: i3, type: i3.2xlarge, max: 5}
  - {name: r5, type: r5.2xlarge, max: 5}
role: ca
workloads:
  - {name: app, replicas: 1, cpu: 6, memory: 40Gi}
steps:
  - wait: 2m
    expect: {nodes: {r5: 1, i3: 0}}
  - policy: {version: 1, prices: {i3: 0.3}}
    scale: {app: 2}
    wait: 2m
    expect: {nodes: {r5: 1, i3: 1}, running: 2}
