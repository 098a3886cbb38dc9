version: 1
about: The pause after a failed launch doubles up to its cap, and starts afresh after the reset timeout.
flags: [--initial-node-group-backoff-duration=1m, --max-node-group-backoff-duration=2m, --node-group-backoff-reset-timeout=10m]
groups:
  - {name: web, zones: [a], max: 3}
shortages: [{group: web}]
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - say: Tries come at 0, 1, 3, 5 and 7 minutes.
    wait: 50s
    expect: {calls: {LaunchInstances: 1}}
  - {wait: 2m, expect: {calls: {LaunchInstances: 2}}}
  - {wait: 5m, expect: {calls: {LaunchInstances: 5}}}
  - {scale: {app: 0}, wait: 15m}
  - say: The next pause is one minute again.
    scale: {app: 1}
    wait: 90s
    expect: {calls: {LaunchInstances: 7}}
