version: 1
about: Gated pods, expendable pods and another scheduler's unjudged pods buy nothing. A bypassed scheduler's do.
flags: [--bypassed-scheduler-names=batch]
groups:
  - {name: main, zones: [a], max: 10}
steps:
  - workloads:
      - {name: gated, replicas: 1, cpu: 1500m, spec: {schedulingGates: [{name: example.com/quota}]}}
      - {name: filler, replicas: 1, cpu: 1500m, spec: {priority: -11}}
      - {name: foreign, replicas: 1, cpu: 1500m, spec: {schedulerName: other}}
    wait: 5m
    expect: {launched: 0}
  - workloads: [{name: bypassed, replicas: 1, cpu: 1500m, spec: {schedulerName: batch}}]
    wait: 1m
    expect: {launched: 1}
