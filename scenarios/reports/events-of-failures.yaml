version: 1
about: Failures are reported under Cluster Autoscaler's event reasons.
flags: [--expander=priority]
priorities: {10: ["("]}
groups:
  - {name: sold-out, type: m5a.large, zones: [a], max: 1, labels: {pool: sold-out}}
  - {name: refusing, zones: [a], max: 1, labels: {pool: refusing}}
  - {name: broken, zones: [a], max: 1, labels: {pool: broken}, neverJoins: true}
  - {name: idle, zones: [a], max: 2, size: 2}
shortages: [{type: m5a.large}]
faults: [{kind: throttle, group: refusing}, {kind: throttle, action: Terminate*, for: 20m}]
editNodes:
  - {node: idle/0, taints: ["ToBeDeletedByClusterAutoscaler=1799000000:NoSchedule"]}
workloads:
  - {name: one, replicas: 1, cpu: 1, nodeSelector: {pool: sold-out}}
  - {name: two, replicas: 1, cpu: 1, nodeSelector: {pool: refusing}}
  - {name: three, replicas: 1, cpu: 1, nodeSelector: {pool: broken}}
steps:
  - wait: 35m
    expect:
      kubeEvents:
        ScaleUpFailed ConfigMap/cluster-autoscaler-status: ">=1"
        FailedToScaleUpGroup ConfigMap/cluster-autoscaler-status: ">=1"
        ScaleUpTimedOut ConfigMap/cluster-autoscaler-status: ">=1"
        DeleteUnregistered ConfigMap/cluster-autoscaler-status: ">=1"
        DeleteUnregisteredFailed ConfigMap/cluster-autoscaler-status: ">=1"
        ScaleDownEmpty ConfigMap/cluster-autoscaler-status: ">=2"
        ScaleDownFailed Node/: ">=1"
        ClusterAutoscalerCleanup Node/: 1
        PriorityConfigMapInvalid ConfigMap/cluster-autoscaler-priority-expander: 1
