version: 1
about: During a wave, a service that the scheduler has yet to reach is planned with the rest.
kubernetes: {timing: {schedule: 4s}}
groups:
  - {name: main, zones: [a], max: 20}
steps:
  - wait: 10s
  - workloads: [{name: first, replicas: 10, cpu: 1500m}]
    wait: 4010ms
  - workloads: [{name: last, replicas: 2, cpu: 1600m}]
    wait: 2s
    expect: {launched: 12}
  - wait: 5m
    expect: {running: 12, launched: 12}
