version: 1
about: A restart neither cuts short nor starts again the wait for load balancers.
groups:
  - {name: web, zones: [a], max: 5, size: 1}
objects:
  - {kind: Service, metadata: {name: front, namespace: default}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}
steps:
  - {until: {excluded: 1}, within: 11m}
  - wait: 20s
  - {restart: 10s, wait: 38s, expect: {nodes: 1}}
  - {wait: 6s, expect: {nodes: 0}}
