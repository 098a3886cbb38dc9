version: 1
about: Only a weighted group's heavy type can be had, and raising desired capacity costs no busy light node.
role: ca
groups:
  - {name: main, types: [m5.large, m5.xlarge], weights: {m5.large: 1, m5.xlarge: 2}, zones: [a], size: 2, max: 10}
shortages: [{type: m5.large}]
workloads: [{name: web, replicas: 2, cpu: 1500m, apart: node, on: [main]}]
always: {killed: 0, ended: 0}
steps:
  - scale: {web: 3}
    wait: 30m
    expect: {running: 3, launched: 1, desired: 5}
