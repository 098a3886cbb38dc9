version: 1
about: A pause of everything in one group leaves the others working, and ends by itself.
groups:
  - {name: held, zones: [a], max: 5, size: 1, labels: {pool: held}}
  - {name: free, zones: [a], max: 5, size: 1, labels: {pool: free}}
steps:
  - pauses: [{group: held, all: true, until: "2027-01-04T14:00:00Z"}]
    workloads: [{name: app, replicas: 2, cpu: 1500m, nodeSelector: {pool: held}}]
    wait: 119m
    expect: {nodes: {held: 1, free: 0}, pending: 1}
  - wait: 2m
    expect: {running: 2}
