version: 1
about: A group above the maximum of --nodes only shrinks, and one below its minimum does not. Neither is forced into bounds.
flags: ["--nodes=0:2:over", "--nodes=3:5:under"]
groups:
  - {name: over, zones: [a], max: 10, size: 4, labels: {pool: over}}
  - {name: under, zones: [a], max: 10, size: 1, labels: {pool: under}}
workloads:
  - {name: web, replicas: 4, cpu: 1500m, nodeSelector: {pool: over}, on: [over]}
steps:
  - scale: {web: 5}
    wait: 30m
    expect: {nodes: {over: 4, under: 1}, waits: {web GroupAtMaximum: 1}}
  - scale: {web: 1}
    wait: 30m
    expect: {nodes: {over: 1, under: 1}, launched: 0}
