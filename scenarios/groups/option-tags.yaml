version: 1
about: A group's autoscaling-options tags take the place of the flags, for that group alone.
groups:
  - {name: plain, type: g4dn.xlarge, zones: [a], max: 5, size: 1, labels: {pool: gpu}}
  - name: gpu
    type: g4dn.xlarge
    zones: [a]
    max: 5
    size: 1
    labels: {pool: gpu}
    tags: {k8s.io/cluster-autoscaler/node-template/autoscaling-options/scaledowngpuutilizationthreshold: "1"}
  - name: dead
    zones: [a]
    max: 5
    size: 1
    tags: {k8s.io/cluster-autoscaler/node-template/autoscaling-options/scaledownunreadytime: 2m}
  - {name: counted, zones: [a], max: 5, size: 1, labels: {agent: "yes"}}
  - name: uncounted
    zones: [a]
    max: 5
    size: 1
    labels: {agent: "yes"}
    tags: {k8s.io/cluster-autoscaler/node-template/autoscaling-options/ignoredaemonsetsutilization: "true"}
workloads:
  - {name: train, replicas: 2, requests: {nvidia.com/gpu: 1}, on: [plain, gpu]}
  - {name: agent, kind: DaemonSet, cpu: 1200m, nodeSelector: {agent: "yes"}}
  - {name: light, replicas: 2, cpu: 100m, on: [counted, uncounted]}
steps:
  - hang: [dead/0]
    wait: 4m
    expect:
      ended: {dead: 1}
      stays: {plain Utilized: 1, gpu Utilized: 0, counted Utilized: 1, uncounted Utilized: 0}
