version: 1
about: A warning that comes twice, a recommendation that comes after it, and a restart between them cost one new node.
flags: [--interruption-queue=interruptions]
groups:
  - {name: spot, spot: true, zones: [a], max: 9, size: 2}
workloads:
  - {name: app, replicas: 2, cpu: 1500m, on: [spot], stopAfter: 20s}
always: {killed: 0, launched: "<=1"}
steps:
  - wait: 1m
  - interrupt: [spot/0]
    wait: 3s
    expect: {launched: 1, evicted: 1}
  - {restart: 5s, wait: 8s}
  - messages:
      - '{"source":"aws.ec2","detail-type":"EC2 Instance Rebalance Recommendation","detail":{"instance-id":"i-09e3779b100000001"}}'
      - &warning '{"source":"aws.ec2","detail-type":"EC2 Spot Instance Interruption Warning","detail":{"instance-id":"i-09e3779b100000001"}}'
      - *warning
    wait: 5m
  - messages: [*warning]
    wait: 5m
    expect: {nodes: 2, desired: 2, running: 2, evicted: 1, calls: {TerminateInstanceInAutoScalingGroup: 1}}
