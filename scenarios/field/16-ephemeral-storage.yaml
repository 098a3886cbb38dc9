version: 1
about: A request for ephemeral storage wakes the empty group whose root volume is large enough, with no tags.
role: ca
groups:
  - {name: plain, zones: [a], max: 5}
  - {name: roomy, type: m5.xlarge, zones: [a], max: 5, diskGiB: 100, labels: {pool: own}}
  - {name: managed, type: m5.xlarge, zones: [a], max: 5, diskGiB: 100, managed: true, labels: {pool: eks}}
  - {name: rocket, type: m5.xlarge, zones: [a], max: 5, diskGiB: 100, os: Bottlerocket, labels: {pool: rocket}}
steps:
  - workloads:
      - {name: own, replicas: 1, requests: {ephemeral-storage: 80Gi}, nodeSelector: {pool: own}}
      - {name: eks, replicas: 1, requests: {ephemeral-storage: 80Gi}, nodeSelector: {pool: eks}}
      - {name: rocket, replicas: 1, requests: {ephemeral-storage: 80Gi}, nodeSelector: {pool: rocket}}
      - {name: excessive, replicas: 1, requests: {ephemeral-storage: 95Gi}}
    wait: 5m
    expect:
      running: 3
      launched: {plain: 0, roomy: 1, managed: 1, rocket: 1}
      waits: {excessive InsufficientResources: 1}
