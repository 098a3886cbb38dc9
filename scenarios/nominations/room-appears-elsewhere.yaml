version: 1
about: A nominated pod takes room that appears elsewhere, and does not wait for its slow node.
kubernetes: {timing: {ready: 10m}}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 20, size: 1}
workloads:
  - {name: old, replicas: 1, cpu: 3800m, on: [web]}
  - {name: small, replicas: 1, cpu: 800m}
  - {name: large, replicas: 1, cpu: 3}
steps:
  - until: {kubeCalls: {update pods/status: 2}}
    within: 1m
  - remove: [old]
    wait: 10s
    expect: {running: {small: 1, large: 1}}
