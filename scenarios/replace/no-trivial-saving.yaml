version: 1
about: A saving below the minimum replaces nothing.
flags: [--replace-with-cheaper, --replace-min-saving-percent=15]
groups:
  - {name: m5, type: m5.xlarge, max: 5, size: 3}
  - {name: m5a, type: m5a.xlarge, max: 5}
workloads:
  - {name: app, replicas: 3, cpu: 3500m, memory: 12Gi, on: [m5]}
steps:
  - wait: 90m
    expect: {launched: 0, evicted: 0}
  - say: m5a is 10.4% cheaper.
    flags: [--replace-with-cheaper]
    restart: 1s
    wait: 90m
    expect: {nodes: {m5: 0, m5a: 3}, launched: 3, evicted: 3}
