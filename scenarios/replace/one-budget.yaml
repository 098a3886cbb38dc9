version: 1
about: Expiry, a marked node and scale-down share one budget and one window.
flags: [--max-node-age=20h]
policy:
  version: 1
  disruption:
    budget: 1
    during: [{from: "09:00", to: "11:00", timeZone: America/New_York}]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 5}
workloads:
  - {name: app, replicas: 2, cpu: 3, on: [web], stopAfter: 20s}
  - {name: light, replicas: 2, cpu: 200m, on: [web/2, web/3], stopAfter: 20s}
editNodes:
  - {node: web/0, annotations: {davit/retire: "true"}}
always: {draining: "<=1", killed: 0}
steps:
  - say: It is 07:00 in New York.
    wait: 119m
    expect: {launched: 0, ended: 0, evicted: 0, stays: {web OutsideWindow: 5}}
  - wait: 30m
    expect: {ended: 5, nodes: 2, running: 4}
