version: 1
about: A node leaves the load balancers a minute before it ends.
groups:
  - {name: web, zones: [a], max: 5, size: 1}
objects:
  - {kind: Service, metadata: {name: front, namespace: default}, spec: {type: LoadBalancer, ports: [{port: 80, nodePort: 30080}]}}
steps:
  - until: {draining: 1}
    within: 11m
    expect: {excluded: 1}
  - wait: 59s
    expect: {nodes: 1}
  - wait: 5s
    expect: {nodes: 0}
