version: 1
about: A pause of scale-down does not keep davit from draining and replacing a warned node.
flags: [--interruption-queue=interruptions]
groups:
  - {name: spot, spot: true, zones: [a], max: 9, size: 3}
workloads:
  - {name: app, replicas: 3, cpu: 1500m, on: [spot]}
always: {killed: 0}
steps:
  - {pauses: [{}], wait: 1m}
  - interrupt: [spot/0, spot/1]
    wait: 3s
    expect: {evicted: 2, launched: 2}
  - wait: 5m
    expect: {running: 3, launched: 2, desired: 3}
