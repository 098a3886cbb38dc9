version: 1
about: A taint that nothing in AWS shows costs one launch, and is then known.
role: ca
groups:
  - {name: cheap, type: m5a.large, zones: [a], max: 5, hiddenTaints: ["team=ml:NoSchedule"]}
  - {name: dear, type: m5.large, zones: [a], max: 5}
steps:
  - workloads: [{name: web, replicas: 1, cpu: 1500m}]
    until: {running: 1}
    within: 20m
  - scale: {web: 3}
    wait: 40m
    expect: {running: 3, launched: {cheap: 1, dear: 3}, nodes: {cheap: 0}}
