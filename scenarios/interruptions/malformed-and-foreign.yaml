version: 1
about: Messages that are malformed, harmless or about another cluster change nothing, and do not hold up a real one.
flags: [--interruption-queue=interruptions, --manage-groups=none]
groups:
  - {name: ours, spot: true, zones: [a], max: 9, size: 1}
  - {name: theirs, spot: true, zones: [a], max: 9, size: 2, cluster: staging, tags: {k8s.io/cluster-autoscaler/prod: owned}}
workloads:
  - {name: app, replicas: 1, cpu: 1500m, on: [ours]}
steps:
  - wait: 1m
  - interrupt: [theirs/0]
    recommend: [theirs/1]
    messages:
      - not JSON
      - "null"
      - '[{"source":"aws.ec2"}]'
      - '{"source":"aws.ec2","detail-type":"EC2 Spot Instance Interruption Warning","detail":{}}'
      - '{"source":"aws.ec2","detail-type":"EC2 Instance State-change Notification","detail":{"instance-id":"i-09e3779b100000001","state":"running"}}'
      - '{"source":"aws.autoscaling","detail-type":"EC2 Instance-terminate Lifecycle Action","detail":{"EC2InstanceId":"i-09e3779b100000001"}}'
    wait: 5m
    expect: {draining: 0, evicted: 0, launched: {ours: 0}, calls: {write ours: 0, write theirs: 0}}
  - messages: ['{"source":"aws.ec2","detail-type":"EC2 Spot Instance Interruption Warning","detail":{"instance-id":"i-09e3779b100000001"}}']
    wait: 3s
    expect: {evicted: 1, launched: {ours: 1}}
