version: 1
about: While Services cannot be read, a node gets its time to leave the load balancers that may exist.
kubernetes: {deny: [watch services]}
groups:
  - {name: web, zones: [a], max: 5, size: 1}
steps:
  - {until: {excluded: 1}, within: 11m}
  - {wait: 59s, expect: {nodes: 1}}
  - {wait: 5s, expect: {nodes: 0}}
