version: 1
about: A weighted group counts in units and goes on growing, by raising desired capacity.
role: ca
groups:
  - {name: main, types: [m5.large, m5.xlarge], weights: {m5.large: 1, m5.xlarge: 2}, zones: [a], size: 3, max: 6}
workloads: [{name: web, replicas: 3, cpu: 1500m, apart: node, on: [main]}]
always: {killed: 0}
steps:
  - expect: {nodes: 3, desired: 4}
  - scale: {web: 4}
    until: {running: 4}
    within: 3m
    expect: {launched: 2}
  - scale: {web: 9}
    wait: 5m
    expect: {nodes: 5, desired: 6, waits: {web GroupAtMaximum: 4}}
