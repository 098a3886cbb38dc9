version: 1
about: A single replica that asks for it has its successor running before it stops, across a restart too.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: single, replicas: 1, cpu: 200m, on: [web/1], startAfter: 4m, annotations: {davit/start-first: "true"}, budget: {minAvailable: 1}}
always: {running: {single: ">=1"}, evicted: 0}
steps:
  - wait: 11m
  - restart: 10s
    wait: 10m
    expect: {ended: {web/1: 1}, launched: 0, kubeCalls: {update deployments: 1}, events: {DrainFailed: 0, DrainUndone: 0}}
