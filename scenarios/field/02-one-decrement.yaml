version: 1
about: An instance that a hook holds in Terminating:Wait is decremented once.
groups:
  - name: web
    type: m5.xlarge
    zones: [a]
    min: 1
    max: 10
    size: 5
    hooks: [{name: theirs, timeout: 10m}]
workloads:
  - {name: busy, replicas: 4, cpu: 3, on: [web]}
always: {desired: ">=4", running: 4}
steps:
  - until: {ended: {web/4: 1}}
    within: 11m
  - restart: 1m
    wait: 30m
    expect: {desired: 4, nodes: 4, calls: {Terminate*: 1, CompleteLifecycleAction: 0}}
