version: 1
about: When someone resumes AZRebalance on a group that davit left uneven, no pod dies undrained and davit does not fight.
timing: {rebalance: 10m}
groups:
  - {name: web, type: m5.xlarge, max: 12, size: 9}
workloads:
  - {name: busy, replicas: 6, cpu: 3, on: [web/b, web/c]}
always: {killed: 0, running: ">=5"}
steps:
  - wait: 15m
    expect: {nodes: {web/a: 0}, suspended: 1}
  - editGroups:
      - {name: web, suspended: []}
    wait: 1h
    expect: {nodes: {web/a: 2, web/b: 2, web/c: 2}, running: 6, calls: {SuspendProcesses: 1}, events: {Removed even-zones: 2}}
