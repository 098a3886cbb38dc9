version: 1
about: --nodes names an EKS node group and a group that does not exist, and later the region is wrong. davit says what to fix.
role:
  name: ca
  deny: [DescribeScalingActivities, DescribeImages, GetInstanceTypesFromInstanceRequirements]
  fenceTags: {k8s.io/cluster-autoscaler/prod: owned}
flags: ["--nodes=1:10:managed-m5n-1", "--nodes=0:10:managed-m5n-2"]
groups:
  - {name: managed-m5n-1, managed: true, type: m5n.large, min: 1, max: 10, size: 1}
steps:
  - say: The Auto Scaling group behind managed-m5n-1 has another name. Nothing is called managed-m5n-2. The role is narrow.
    wait: 5m
    expect: {log: {"managed-m5n-2 * 111122223333 * us-east-1": 1}}
  - say: Pods arrive, and the group that exists scales.
    workloads: [{name: web, replicas: 3, cpu: 1500m}]
    wait: 30m
    expect: {running: 3, log: {managed-m5n-2: 1}}
  - say: davit is restarted with AWS_REGION=eu-west-1.
    controllerRegion: eu-west-1
    restart: 5s
    wait: 30m
    expect: {log: {"eu-west-1 * us-east-1": 1}}
