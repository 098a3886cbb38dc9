version: 1
about: A pod that stops within a minute leaves its room to a pending one. One that takes longer does not hold up a launch.
groups:
  - {name: quick, zones: [a], min: 1, max: 5, size: 1, labels: {pool: quick}}
  - {name: slow, zones: [a], min: 1, max: 5, size: 1, labels: {pool: slow}}
workloads:
  - {name: quick, replicas: 1, cpu: 1500m, on: [quick], stopAfter: 55s, spec: {terminationGracePeriodSeconds: 60}}
  - {name: slow, replicas: 1, cpu: 1500m, on: [slow], stopAfter: 10m, spec: {terminationGracePeriodSeconds: 600}}
steps:
  - remove: [quick, slow]
    workloads:
      - {name: after-quick, replicas: 1, cpu: 1500m, nodeSelector: {pool: quick}}
      - {name: after-slow, replicas: 1, cpu: 1500m, nodeSelector: {pool: slow}}
    wait: 70s
    expect: {running: {after-quick: 1, after-slow: 1}, launched: {quick: 0, slow: 1}, events: {Disputed: 0}}
