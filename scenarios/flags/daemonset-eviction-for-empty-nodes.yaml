version: 1
about: DaemonSet pods of an empty node are evicted if asked.
flags: [--daemonset-eviction-for-empty-nodes]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 1}
workloads:
  - {name: agent, kind: DaemonSet, cpu: 50m}
steps:
  - wait: 11m
    expect: {nodes: 0, evicted: {agent: 1}}
