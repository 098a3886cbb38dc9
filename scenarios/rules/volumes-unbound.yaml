version: 1
about: An unbound claim and an ephemeral volume get their node where the storage class allows, and stay in that zone.
groups:
  - {name: in-a, zones: [a], min: 1, max: 5, size: 1}
  - {name: in-b, zones: [b], max: 5}
objects:
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: only-b}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: WaitForFirstConsumer
    allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [us-east-1b]}]}]
steps:
  - workloads:
      - {name: db, kind: StatefulSet, replicas: 1, volume: {storageClass: only-b}}
      - {name: scratch, replicas: 1, spec: {volumes: [{name: work, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: only-b}}}}]}}
      - {name: orphan, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: missing}}]}}
    wait: 30m
    expect:
      running: 2
      launched: {in-a: 0, in-b: 1}
      evicted: 0
      kubeEvents: {"NotTriggerScaleUp*PersistentVolumeClaim missing": ">=1"}
