version: 1
about: With user data that says nothing, a namesake's instances still keep davit's hands off, and an untagged group is unproven.
role: ca
flags: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"]
groups:
  - {name: ours, zones: [a], min: 1, max: 1, size: 1, userData: "#!/bin/sh\n/opt/join"}
  - {name: their-namesake, namesake: true, max: 5, size: 3, userData: "#!/bin/sh\n/opt/join"}
  - {name: their-untagged, cluster: staging, max: 5, userData: "#!/bin/sh\n/opt/join", onlyTags: true, tags: {k8s.io/cluster-autoscaler/enabled: "true"}}
always: {calls: {"write their-*": 0}}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    wait: 5m
    expect: {findings: {AwaitingNode their-namesake: 1, Unproven their-untagged: 1}}
  - restart: 10s
    wait: 1h
    expect:
      pending: 2
      findings: {UnknownInstances their-namesake: 1}
      log: {"kubernetes.io/cluster/prod=owned*their-untagged": 1..2}
