version: 1
about: Without the right to restart its Deployment, a single replica that asks to start first keeps its node.
kubernetes: {deny: [update deployments]}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: single, replicas: 1, cpu: 200m, on: [web/1], startAfter: 4m, annotations: {davit/start-first: "true"}}
always: {running: {single: ">=1"}, evicted: 0}
steps:
  - wait: 1h
    expect: {ended: 0, draining: 0, events: {DrainFailed CannotStartFirst: 1}}
