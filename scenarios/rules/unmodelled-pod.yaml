version: 1
about: A pod that uses what davit does not model is never moved.
flags: [--allowed-scheduler-names=default-scheduler]
groups:
  - {name: main, zones: [a], max: 5, size: 2}
workloads:
  - {name: disk, replicas: 1, on: [main/0], spec: {volumes: [{name: san, iscsi: {iqn: target, lun: 0, targetPortal: portal}}]}}
  - {name: foreign, replicas: 1, on: [main/1], spec: {schedulerName: other}}
steps:
  - wait: 30m
    expect: {nodes: 2, evicted: 0, killed: 0, stays: {main UnmodelledPod: 2}}
