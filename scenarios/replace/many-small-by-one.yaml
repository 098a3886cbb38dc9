version: 1
about: Small nodes that each pay for a DaemonSet become one large node.
flags: [--replace-with-cheaper]
groups:
  - {name: small, type: m5.large, zones: [a], max: 9, size: 6}
  - {name: large, type: m5.2xlarge, zones: [a], max: 5}
workloads:
  - {name: agent, kind: DaemonSet, cpu: 700m}
  - {name: app, replicas: 6, cpu: 1100m, on: [small]}
always: {running: {app: ">=5"}, killed: {app: 0}}
steps:
  - wait: 1h
    expect: {nodes: {small: 0, large: 1}, launched: 1, evicted: {app: 6}}
