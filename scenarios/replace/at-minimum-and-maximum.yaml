version: 1
about: A group that cannot grow replaces an old node in place, one at a time, while its pods fit elsewhere.
flags: [--max-node-age=20h]
role: ca
groups:
  - {name: web, type: m5.xlarge, min: 3, max: 3, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 1, on: [web]}
always: {ready: ">=2", desired: 3, killed: 0}
steps:
  - wait: 1h
    expect: {ended: {web/0: 1, web/1: 1, web/2: 1}, launched: 3, running: 3}
