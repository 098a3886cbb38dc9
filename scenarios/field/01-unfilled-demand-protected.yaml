version: 1
about: Where davit may protect instances, it withdraws unfilled demand behind that protection.
flags: ["--manage-groups=rebalance,hook,protect"]
role: {deny: [LaunchInstances]}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 10, size: 2}
workloads:
  - {name: busy, replicas: 2, cpu: 3, on: [web]}
shortages:
  - {remaining: 2}
always: {ended: {web/0: 0, web/1: 0}, killed: 0}
steps:
  - workloads:
      - {name: wave, replicas: 3, cpu: 3}
    until: {desired: 5}
    within: 1m
  - until: {desired: 4, events: {DemandWithdrawn: 1}}
    within: 20m
  - scale: {wave: 2}
    clear: [shortages]
    wait: 30m
    expect: {nodes: 4, desired: 4, running: 4, evicted: 0}
