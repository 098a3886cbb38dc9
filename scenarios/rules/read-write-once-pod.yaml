version: 1
about: No node helps the second pod of a ReadWriteOncePod claim.
groups:
  - {name: main, zones: [a], max: 5}
steps:
  - workloads: [{name: web, replicas: 2, cpu: 1500m, volume: {onePod: true}}]
    wait: 20m
    expect: {running: 1, launched: 1, waits: {web VolumeInUse: 1}}
