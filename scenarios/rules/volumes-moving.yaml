version: 1
about: A pod with a bound volume moves only within its zone. One with an ephemeral volume may change zones.
groups:
  - {name: in-a, zones: [a], min: 1, max: 5, size: 1}
  - {name: in-b, zones: [b], max: 5, size: 2}
  - {name: in-c, zones: [c], max: 5, size: 1}
workloads:
  - {name: db, kind: StatefulSet, replicas: 2, cpu: 100m, volume: {onePod: true}, on: [in-b]}
  - {name: scratch, replicas: 1, cpu: 100m, on: [in-c], spec: {volumes: [{name: work, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}}
steps:
  - wait: 40m
    expect: {running: 3, nodes: {in-a: 1, in-b: 1, in-c: 0}, evicted: {db: 1, scratch: 1}, launched: 0}
