version: 1
about: Warmed instances are neither capacity nor failures, and one that comes back takes its old Node's name.
role: ca
groups:
  - {name: main, zones: [a], min: 2, max: 10, size: 3, warmPool: {size: 3, reuse: true}}
workloads:
  - {name: web, replicas: 2, cpu: 1500m, on: [main/0, main/1]}
steps:
  - say: The idle node goes back to the pool.
    until: {nodes: 2}
    within: 15m
  - wait: 40m
    expect: {nodes: 2, desired: 2, calls: {"Terminate* ok": 1}, findings: {fault: 0}}
  - scale: {web: 6}
    wait: 5m
    expect: {running: 6, nodes: 6, desired: 6}
  - wait: 30m
    expect: {running: 6, nodes: 6, calls: {"Terminate* ok": 1}, killed: 0}
