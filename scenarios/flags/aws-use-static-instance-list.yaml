version: 1
about: With the flag, a group grows from zero without a call to DescribeInstanceTypes.
flags: [--aws-use-static-instance-list]
groups:
  - {name: web, max: 3}
workloads:
  - {name: app, replicas: 1, cpu: 1}
steps:
  - {wait: 3m, expect: {running: 1, calls: {DescribeInstanceTypes: 0}}}
