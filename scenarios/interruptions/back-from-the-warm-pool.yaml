version: 1
about: The message that an instance has stopped does not condemn it when it comes back from the warm pool.
flags: [--interruption-queue=interruptions, --manage-groups=none]
groups:
  - {name: web, zones: [a], max: 1, size: 1, warmPool: {size: 0, reuse: true}}
steps:
  - wait: 65s
  - editGroups: [{name: web, desired: 0}]
    messages: ['{"source":"aws.ec2","detail-type":"EC2 Instance State-change Notification","detail":{"instance-id":"i-09e3779b100000001","state":"stopping"}}']
    wait: 10m
  - workloads: [{name: app, replicas: 1, cpu: 1}]
    wait: 5m
    expect: {running: 1, ready: {web/0: 1}, calls: {TerminateInstanceInAutoScalingGroup: 0}}
