version: 1
about: An attribute-based group is planned on the least that it may launch, also where its types cannot be listed.
role: {name: ca, deny: [ec2:GetInstanceTypesFromInstanceRequirements]}
groups:
  - {name: flexible, zones: [a], max: 10, requirements: {minVCPUs: 4, maxVCPUs: 8, minMemoryMiB: 16384, allowed: [m5.*]}}
steps:
  - workloads:
      - {name: web, replicas: 1, cpu: 3}
      - {name: large, replicas: 1, cpu: 6}
    wait: 5m
    expect: {running: {web: 1, large: 0}, launched: 1}
