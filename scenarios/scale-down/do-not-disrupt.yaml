version: 1
about: Karpenter's mark holds a node, on a pod or on the node itself.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 4}
workloads:
  - {name: marked, replicas: 1, cpu: 200m, on: [web/0], annotations: {karpenter.sh/do-not-disrupt: "true"}}
editNodes:
  - {node: web/1, annotations: {karpenter.sh/do-not-disrupt: "true"}}
  - {node: web/2, annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}
steps:
  - wait: 1h
    expect: {nodes: 3, stays: {web/0 NotSafeToEvict: 1, web ScaleDownDisabled: 2}}
