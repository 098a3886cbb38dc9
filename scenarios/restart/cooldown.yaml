version: 1
about: The cooldown after a launch outlasts a restart.
flags: [--scale-down-unneeded-time=1m]
groups:
  - {name: web, zones: [a], max: 5}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - wait: 1m
  - {scale: {app: 0}, restart: 10s, wait: 8m, expect: {nodes: 1, stays: {web Cooldown: 1}}}
  - {wait: 2m, expect: {nodes: 0}}
