version: 1
about: A pod that preempts needs no node while its victim stops. The victim's successor gets one, unless it is expendable.
groups:
  - {name: main, zones: [a], min: 2, max: 10, size: 2}
workloads:
  - {name: filler, replicas: 1, cpu: 1500m, stopAfter: 25s, spec: {priority: -20}, on: [main/0]}
steps:
  - workloads: [{name: web, replicas: 2, cpu: 1500m, stopAfter: 25s}]
    wait: 5m
    expect: {running: {web: 2, filler: 0}, launched: 0}
  - workloads: [{name: urgent, replicas: 1, cpu: 1500m, spec: {priority: 1000}}]
    wait: 5m
    expect: {running: {web: 2, urgent: 1}, launched: 1}
