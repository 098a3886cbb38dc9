version: 1
about: Scale-in protection that the user set does not keep an idle node.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 2, protected: true}
workloads:
  - {name: busy, replicas: 1, cpu: 3, on: [web/0]}
steps:
  - wait: 15m
    expect: {ended: {web/0: 0, web/1: 1}, desired: 1, protected: 1, running: 1}
