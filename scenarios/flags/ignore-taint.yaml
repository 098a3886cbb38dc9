version: 1
about: A taint in the user data keeps a pod from waking an empty group, unless the flag says that it lifts.
groups:
  - {name: web, max: 3, startupTaints: ["example.com/warming=true:NoSchedule"], startupDelay: 1m}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - {wait: 2m, expect: {launched: 0}}
  - flags: [--ignore-taint=example.com/warming]
    restart: 1s
    wait: 5m
    expect: {launched: 1, running: 1}
