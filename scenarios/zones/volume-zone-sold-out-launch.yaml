version: 1
about: A volume's zone is sold out, and its pod gets a node once that is over, with LaunchInstances.
role: full
groups:
  - {name: main, managed: true, type: m5a.large, max: 10}
shortages: [{zone: c, for: 8m}]
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1c]}}
    wait: 4m
    expect: {launched: 0, waits: {db: 1}, kubeEvents: {"Pod/db * us-east-1c": ">=1"}}
  - until: {running: {db: 1}}
    within: 30m
  - wait: 40m
    expect: {nodes: {"*": 1, main/c: 1}, killed: 0}
