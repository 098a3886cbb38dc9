version: 1
about: A group that only its nodes proved stays ours at zero and across a restart. A new group of the same name inherits nothing.
role: ca
flags: ["--node-group-auto-discovery=asg:tag=team=shop"]
groups:
  - {name: main, zones: [a], max: 5, size: 1, userData: "#!/bin/sh\n/opt/join", onlyTags: true, tags: {team: shop}}
steps:
  - until: {nodes: 0}
    within: 15m
  - restart: 1m
    wait: 5m
  - workloads: [{name: web, replicas: 1}]
    until: {running: 1}
    within: 2m
  - scale: {web: 0}
    until: {nodes: 0}
    within: 30m
  - wait: 5m
  - editGroups: [{name: main, delete: true}]
  - addGroups:
      - {name: main, cluster: staging, zones: [a], max: 5, userData: "#!/bin/sh\n/opt/join", onlyTags: true, tags: {team: shop}}
    wait: 1m
  - scale: {web: 1}
    wait: 10m
    expect: {nodes: 0, pending: 1, findings: {Unproven main: 1}}
