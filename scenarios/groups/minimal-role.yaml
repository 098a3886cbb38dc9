version: 1
about: Under the minimal IAM policy, a group's shape comes from its instances and is kept at zero.
role: ca-minimal
flags: ["--nodes=0:5:main"]
groups:
  - {name: main, type: m5.xlarge, zones: [a], max: 5, size: 1, labels: {pool: main}}
steps:
  - until: {nodes: 0}
    within: 15m
  - restart: 1m
    wait: 3m
  - workloads: [{name: web, replicas: 6, cpu: 1, nodeSelector: {pool: main}}]
    wait: 3m
    expect: {running: 6, launched: 2}
