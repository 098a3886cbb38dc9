version: 1
about: A dry run counts each need once, and sets it beside what another autoscaler does.
flags: [--dry-run]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 10, size: 1}
workloads:
  - {name: app, replicas: 3, cpu: 1}
always: {calls: {write: 0}, kubeCalls: {write: 0}}
steps:
  - say: Six more pods need two nodes, and come in two lots.
    scale: {app: 5}
    wait: 1m
  - scale: {app: 9}
    wait: 1m
  - say: The other autoscaler launches three.
    editGroups: [{name: web, desired: 4}]
    wait: 9m
    expect:
      running: 9
      log: {"would launch": 2, "an instance was launched": 3, "totals*davit=2 launched*actual=3 launched*difference=-1 launched": 1}
  - say: The load falls, and the other autoscaler keeps every node.
    scale: {app: 0}
    wait: 30m
    expect:
      log: {"would remove": 4, "davit=2 launched, 4 removed*actual=3 launched, 0 removed": 1}
  - editGroups: [{name: web, desired: 3}]
    wait: 11m
    expect: {log: {"as it would have with davit": 1}}
  - say: Nothing changes, so nothing more is said.
    settle: 30m
