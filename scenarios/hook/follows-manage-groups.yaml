version: 1
about: The hook comes and goes with --manage-groups, and a role that may not add it is not asked again and again.
flags: [--manage-groups=none]
groups:
  - {name: web, zones: [a], min: 1, max: 5, size: 1}
steps:
  - wait: 5m
    expect: {calls: {write: 0}}
  - {flags: [], restart: 5s, wait: 1m, expect: {hooks: 1}}
  - {flags: [--manage-groups=rebalance], restart: 5s, wait: 1m, expect: {hooks: 0}}
  - role: {deny: [PutLifecycleHook]}
    flags: []
    restart: 5s
    wait: 10m
    expect: {hooks: 0, calls: {PutLifecycleHook: 2}}
