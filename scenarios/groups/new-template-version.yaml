version: 1
about: A new launch template version is read afresh, so what the old nodes had is not expected of the new.
role: ca
groups:
  - {name: main, zones: [a], min: 1, max: 5, size: 1, labels: {generation: old}}
workloads:
  - {name: busy, replicas: 1, cpu: 1500m, on: [main]}
steps:
  - wait: 5m
  - editGroups: [{name: main, boot: {labels: {generation: new}, maxPods: 4}}]
    wait: 6m
  - workloads:
      - {name: legacy, replicas: 1, cpu: 1500m, nodeSelector: {generation: old}}
      - {name: modern, replicas: 8, nodeSelector: {generation: new}}
    wait: 10s
    expect: {launched: 2}
  - wait: 10m
    expect: {launched: 2, running: {legacy: 0, modern: 8}}
