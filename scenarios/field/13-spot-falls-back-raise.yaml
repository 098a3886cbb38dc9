version: 1
about: Three preferred Spot groups are sold out, and the pod gets an On-Demand node within seconds, by raising desired capacity.
role: ca
flags: [--expander=priority]
priorities: {50: [spot], 10: [".*"]}
groups:
  - {name: spot-1, spot: true, type: m5.large, zones: [a], max: 5}
  - {name: spot-2, spot: true, type: m5a.large, zones: [a], max: 5}
  - {name: spot-3, spot: true, type: m6i.large, zones: [a], max: 5}
  - {name: on-demand, type: m5.large, zones: [a], max: 5}
shortages: [{market: spot}]
steps:
  - workloads: [{name: web, replicas: 1, cpu: 1}]
    until: {launched: {on-demand: 1}}
    within: 15s
  - wait: 5m
    expect: {running: 1, launched: 1}
