version: 1
about: A template that never joins costs only its own instances, and is tried less and less often.
groups:
  - {name: web, type: m5.xlarge, min: 1, max: 10, size: 3}
workloads:
  - {name: busy, replicas: 3, cpu: 3, on: [web]}
always: {running: {busy: 3}, ended: {web/0: 0, web/1: 0, web/2: 0}, nodes: "<=4"}
steps:
  - editGroups:
      - {name: web, boot: {neverJoins: true}}
    wait: 1m
  - workloads:
      - {name: extra, replicas: 1, cpu: 3}
    wait: 17m
    expect: {launched: 1, ended: {web/3: 1}, desired: 3, log: {"WARN*lt-*:2": ">=1"}}
  - wait: 2h
    expect: {launched: "<=5", pending: 1}
  - say: A new version that works is tried.
    editGroups:
      - {name: web, boot: {}}
    until: {pending: 0}
    within: 20m
