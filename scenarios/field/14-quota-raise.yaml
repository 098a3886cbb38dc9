version: 1
about: A vCPU quota that two groups share leaves room for one node of five, by raising desired capacity.
role: ca
groups:
  - {name: first, type: m5.large, zones: [a], max: 10}
  - {name: second, type: m5.xlarge, zones: [a], max: 10}
shortages: [{kind: quota, vcpus: 2}]
steps:
  - workloads: [{name: web, replicas: 5, cpu: 1500m, apart: node}]
    wait: 3m
    expect:
      running: 1
      waits: {web: 4}
      calls: {write second: 0}
      kubeEvents: {"Pod/web * vCPU": ">=4"}
  - clear: [shortages]
    until: {running: 5}
    within: 15m
    expect: {launched: 5}
