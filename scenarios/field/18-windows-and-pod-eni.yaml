version: 1
about: Windows pods, and pods with security groups, scale their groups from zero.
role: ca
groups:
  - {name: windows, os: Windows, zones: [a], max: 5}
  - {name: burstable, type: t3.large, zones: [a], max: 5}
  - {name: trunked, type: m6i.large, zones: [a], max: 5, resources: {vpc.amazonaws.com/pod-eni: "9"}, startupDelay: 40s}
steps:
  - workloads:
      - {name: iis, replicas: 1, nodeSelector: {kubernetes.io/os: windows}, requests: {vpc.amazonaws.com/PrivateIPv4Address: 1}}
      - {name: secured, replicas: 10, requests: {vpc.amazonaws.com/pod-eni: 1}}
    wait: 8m
    expect: {running: 11, launched: {windows: 1, burstable: 0, trunked: 2}}
