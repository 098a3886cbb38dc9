version: 1
about: A pod that fits only the larger type of a mixed group gets a group that is sure to fit, and never a gamble.
groups:
  - {name: mixed, types: [m5.xlarge, m5.2xlarge], zones: [a], max: 10}
  - {name: sure, type: r5.2xlarge, zones: [a], max: 1}
steps:
  - workloads:
      - {name: big, replicas: 2, cpu: 6}
      - {name: picky, replicas: 1, cpu: 1, nodeSelector: {node.kubernetes.io/instance-type: m5.2xlarge}}
    wait: 20m
    expect:
      launched: {mixed: 0, sure: 1}
      waits: {big InsufficientResources GroupAtMaximum: 1, picky NodeAffinity: 1}
      findings: {UnevenTypes mixed: 1}
