version: 1
about: Of two groups that differ only in architecture, each pod wakes its own.
role: ca
flags: [--balance-similar-node-groups]
groups:
  - {name: intel, type: m6i.large, zones: [a], max: 5}
  - {name: graviton, type: m6g.large, zones: [a], max: 5}
steps:
  - workloads: [{name: arm, replicas: 2, cpu: 1500m, nodeSelector: {kubernetes.io/arch: arm64}}]
    wait: 3m
    expect: {running: 2, launched: {intel: 0, graviton: 2}}
  - workloads: [{name: amd, replicas: 1, nodeSelector: {kubernetes.io/arch: amd64}}]
    wait: 3m
    expect: {running: 3, launched: {intel: 1, graviton: 2}}
