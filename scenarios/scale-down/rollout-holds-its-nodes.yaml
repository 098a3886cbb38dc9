version: 1
about: A rollout holds only its own nodes, and for at most 30 minutes without progress.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 3}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: rolling, replicas: 1, cpu: 200m, on: [web/1]}
  - {name: other, replicas: 1, cpu: 200m, on: [web/2]}
steps:
  - wait: 1m
  - workloads:
      - {name: rolling, replicas: 1, cpu: 200m, nodeSelector: {never: matches}}
    wait: 29m
    expect: {ended: {web/1: 0, web/2: 1}, stays: {web/1 RolloutUnderWay: 1}}
  - wait: 3m
    expect: {ended: {web/1: 1}}
