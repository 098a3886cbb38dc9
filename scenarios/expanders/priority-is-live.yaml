version: 1
about: An edit of the priority ConfigMap applies at once, and a full group hands on to the next.
flags: [--expander=priority]
priorities: {20: [second]}
groups:
  - {name: first, type: m5.large, zones: [a], max: 20}
  - {name: second, type: r5.large, zones: [a], max: 20}
  - {name: third, type: m5n.large, zones: [a], max: 1}
steps:
  - workloads: [{name: web, replicas: 1, cpu: 1500m}]
    until: {running: 1}
    within: 3m
    expect: {launched: {"*": 1, second: 1}}
  - priorities: {30: [third], 20: [first]}
    scale: {web: 3}
    wait: 5s
    expect: {launched: {first: 1, second: 1, third: 1}}
