version: 1
about: A group with a termination hook and a managed node group get none from davit, and the user's hook is never answered.
groups:
  - {name: plain, zones: [a], min: 1, max: 5, size: 1}
  - {name: launch-hook, zones: [a], min: 1, max: 5, size: 1, hooks: [{name: warm-up, launch: true}]}
  - {name: hooked, zones: [a], min: 1, max: 5, size: 1, hooks: [{name: theirs, timeout: 5m}]}
  - {name: managed, managed: true, zones: [a], min: 1, max: 5, size: 1}
workloads:
  - {name: app, replicas: 1, cpu: 1500m, on: [hooked]}
always: {killed: 0}
steps:
  - wait: 1m
    expect: {calls: {PutLifecycleHook: 2}, hooks: {plain: 1, launch-hook: 2, hooked: 1}}
  - retire: [hooked/0]
    wait: 10m
    expect: {evicted: 1, running: 1, calls: {CompleteLifecycleAction: 0, RecordLifecycleActionHeartbeat: 0}}
