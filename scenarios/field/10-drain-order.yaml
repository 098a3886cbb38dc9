version: 1
about: Workloads stop first, then volumes detach, then DaemonSets stop, and then the instance ends.
kubernetes: {timing: {detach: 30s}}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: logs, kind: DaemonSet, cpu: 50m}
  - {name: busy, replicas: 1, cpu: 2500m, on: [web/0]}
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 500m, on: [web/1], volume: {}, stopAfter: 60s, spec: {terminationGracePeriodSeconds: 120}}
always: {killed: {db: 0, logs: 0}}
steps:
  - until: {evicted: {db: 1}}
    within: 11m
  - wait: 89s
    expect: {evicted: {logs: 0}, nodes: 2}
  - until: {evicted: {logs: 1}}
    within: 10s
    expect: {nodes: 2}
  - wait: 1m
    expect: {nodes: 1, running: {db: 1}}
