version: 1
about: A withdrawal of unfilled demand that fails is reported, and tried again.
flags: ["--manage-groups=rebalance,hook,protect"]
role: {deny: [LaunchInstances]}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 10, size: 2}
workloads:
  - {name: busy, replicas: 2, cpu: 3, on: [web]}
shortages:
  - {remaining: 2}
always: {ended: {web/0: 0, web/1: 0}, killed: 0}
steps:
  - workloads:
      - {name: wave, replicas: 3, cpu: 3}
    until: {desired: 5}
    within: 1m
  - faults: [{kind: throttle, action: SetDesiredCapacity, count: 1}]
    until: {desired: 4, events: {DemandWithdrawn: 1}, kubeEvents: {FailedToRevertScaleUp: 1}}
    within: 20m
