version: 1
about: A pod just under a type's nominal memory gets the next size, and real nodes then teach what the smaller one holds.
role: ca
groups:
  - {name: small, type: m5.large, zones: [a], max: 5}
  - {name: large, type: m5.xlarge, zones: [a], max: 5}
steps:
  - workloads: [{name: big, replicas: 1, memory: 7300Mi}]
    until: {running: 1}
    within: 2m
    expect: {launched: {small: 0, large: 1}}
  - say: A small node comes and goes, and the controller restarts.
    remove: [big]
    workloads: [{name: probe, replicas: 1, nodeSelector: {node.kubernetes.io/instance-type: m5.large}}]
    wait: 5m
  - remove: [probe]
    until: {nodes: 0}
    within: 30m
  - restart: 1m
    wait: 3m
  - say: This is more than the estimate allows, and less than a real m5.large has.
    workloads: [{name: snug, replicas: 1, memory: 6940Mi}]
    until: {running: 1}
    within: 2m
    expect: {launched: {small: 2, large: 1}}
