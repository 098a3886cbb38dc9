version: 1
about: A service with no budget loses a quarter of its replicas at a time to parallel drains, also across a restart.
groups:
  - {name: big, type: m5.4xlarge, zones: [a], min: 1, max: 1, size: 1}
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 8}
workloads:
  - {name: app, replicas: 8, cpu: 500m, on: [web], startAfter: 1m}
always: {running: ">=6", killed: 0}
steps:
  - {until: {draining: 8}, within: 11m}
  - {wait: 20s, expect: {evicted: 2}}
  - {restart: 5s, wait: 20s, expect: {evicted: 2}}
  - {wait: 5m, expect: {nodes: {web: 0}, evicted: 8, running: 8}}
