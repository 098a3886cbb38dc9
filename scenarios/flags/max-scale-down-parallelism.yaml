version: 1
about: No more nodes than that are removed at once.
flags: [--max-scale-down-parallelism=3]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 9}
always: {draining: "<=3"}
steps:
  - until: {draining: 3}
    within: 11m
  - wait: 1m
    expect: {nodes: 0}
