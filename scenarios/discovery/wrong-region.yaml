version: 1
about: A region that differs from the nodes' gives one line that names both, and is a fault.
controllerRegion: eu-west-1
groups:
  - {name: main, size: 1, max: 10}
steps:
  - wait: 2h
    expect: {log: {"eu-west-1 * us-east-1": 1}, findings: {RegionMismatch fault: 1}, calls: {write: 0}}
