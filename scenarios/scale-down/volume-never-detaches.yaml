version: 1
about: The wait for a volume to detach has a limit.
kubernetes: {timing: {detach: 1h}}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 500m, on: [web/1], volume: {}}
steps:
  - until: {evicted: {db: 1}}
    within: 11m
  - wait: 2m
    expect: {ended: 0}
  - wait: 10s
    expect: {ended: {web/1: 1}}
