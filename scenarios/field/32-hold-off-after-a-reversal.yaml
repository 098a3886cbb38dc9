version: 1
about: A drain that strands a pod, here because other pods took its room, is followed by a hold on that workload.
flags: [--scale-down-unneeded-time=1m, --scale-down-delay-after-add=1m]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2}
workloads:
  - {name: busy, replicas: 1, cpu: 2, on: [web/0]}
  - {name: light, kind: StatefulSet, replicas: 1, cpu: 1500m, on: [web/1], stopAfter: 20s}
  - {name: thief, cpu: 1}
steps:
  - until: {evicted: {light: 1}}
    within: 2m
  - bind: {thief: web/0}
    wait: 2m
    expect: {running: 3, nodes: 2}
  - remove: [thief]
    wait: 15m
    expect: {evicted: 1, stays: {web Reversed: 1}}
  - wait: 6m
    expect: {evicted: 2, nodes: 1, running: 2}
