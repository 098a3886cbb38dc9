version: 1
about: Work that fell back to on-demand returns to Spot when there is Spot again.
flags: [--replace-with-cheaper, --expander=priority]
priorities: {20: [spot], 10: [.*]}
groups:
  - {name: spot, type: m5.xlarge, spot: true, max: 5}
  - {name: fallback, type: m5.xlarge, max: 5}
shortages:
  - {market: spot, for: 2h}
workloads:
  - {name: app, replicas: 2, cpu: 3}
always: {killed: 0}
steps:
  - wait: 119m
    expect: {nodes: {fallback: 2, spot: 0}, evicted: 0, running: 2}
  - wait: 90m
    expect: {nodes: {fallback: 0, spot: 2}, evicted: 2, running: 2}
