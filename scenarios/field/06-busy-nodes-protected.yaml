version: 1
about: With protection on, a lowered desired capacity takes the idle node and not the busy one.
flags: ["--manage-groups=protect"]
behaviour: {orderedTies: true}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 3, on: [web/0]}
always: {running: 1}
steps:
  - wait: 2m
    expect: {protected: {web/0: 1}}
  - editGroups:
      - {name: web, desired: 1}
    wait: 15m
    expect: {ended: {web/0: 0, web/1: 1}, desired: 1, nodes: 1}
