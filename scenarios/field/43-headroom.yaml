version: 1
about: Headroom is bought, kept, used by real pods and restored.
policy:
  version: 1
  headroom:
    - {name: spare, pods: 3, requests: {cpu: 1, memory: 1Gi}}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 1}
workloads:
  - {name: app, replicas: 3, cpu: 1, memory: 1Gi, on: [web]}
steps:
  - wait: 2h
    expect: {nodes: 2, launched: 1, ended: 0}
  - scale: {app: 6}
    until: {running: 6}
    within: 5s
  - wait: 1h
    expect: {nodes: 3, ended: 0}
  - policy: {version: 1}
    wait: 15m
    expect: {nodes: 2, running: 6}
