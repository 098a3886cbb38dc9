version: 1
about: A node that takes longer to start no longer counts as coming, so its pod gets another.
flags: [--startup-taint=warming, --max-node-startup-time=3m, "--expander=priority"]
priorities: {20: [slow], 10: [other]}
groups:
  - {name: slow, max: 1, startupTaints: ["warming=true:NoSchedule"], startupDelay: 1h}
  - {name: other, max: 1}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - {wait: 3m, expect: {launched: {slow: 1, other: 0}}}
  - {wait: 4m, expect: {launched: {slow: 1, other: 1}, running: 1}}
