version: 1
about: A budget that allows nothing does not keep AWS from ending an instance for ever, and the pod's room is ready first.
groups:
  - {name: web, zones: [a], max: 5, size: 1}
workloads:
  - {name: app, replicas: 1, cpu: 1500m, on: [web], budget: {maxUnavailable: 0}}
steps:
  - wait: 1m
  - retire: [web/0]
    wait: 14m
    expect: {killed: 0, evicted: 0, launched: 1, ready: {web/1: 1}}
  - wait: 10m
    expect: {bill: {web/0: 0}, running: 1, launched: 1, kubeEvents: {ScaleDownFailed Pod/app: 1}}
