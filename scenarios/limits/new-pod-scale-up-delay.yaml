version: 1
about: The flag delays a launch, and an annotation can only lengthen that.
flags: [--new-pod-scale-up-delay=1m]
groups:
  - {name: main, zones: [a], max: 20}
steps:
  - workloads:
      - {name: short, replicas: 1, cpu: 1500m, annotations: {cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 1s}}
      - {name: long, replicas: 1, cpu: 1600m, annotations: {cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 5m}}
    wait: 59s
    expect: {launched: 0}
  - wait: 3s
    expect: {launched: 1}
  - wait: 3m55s
    expect: {launched: 1}
  - wait: 6s
    expect: {launched: 2}
