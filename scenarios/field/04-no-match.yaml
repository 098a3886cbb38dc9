version: 1
about: A discovery tag that matches nothing manages nothing, and says so.
flags: ["--node-group-auto-discovery=asg:tag=nobody-has-this"]
groups:
  - {name: web, max: 5, size: 3}
steps:
  - wait: 1h
    expect: {calls: {write: 0}, nodes: 3, unneeded: 0, findings: {NoManagedGroup: 1}}
