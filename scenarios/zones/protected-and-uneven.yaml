version: 1
about: AZRebalance may launch even when all it could end is protected. davit suspends it on an uneven group that it protects.
flags: ["--manage-groups=rebalance,protect"]
behaviour: {rebalanceWhenProtected: true}
groups:
  - {name: web, zones: [a, b], max: 10, perZone: [3, 1]}
workloads:
  - {name: web, replicas: 4, cpu: 1500m, on: [web]}
steps:
  - settle: 30m
    expect: {suspended: 1, protected: 4, launched: 0, killed: 0}
