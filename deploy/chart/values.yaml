# The image that you built and pushed with `make push`, as REGISTRY/REPOSITORY:TAG or with a digest. Required.
image: ""
imagePullSecrets: []

# The cluster's name. Unless discoveryTags or groups is set, davit considers the groups that have the tags
# k8s.io/cluster-autoscaler/enabled and k8s.io/cluster-autoscaler/<clusterName>.
clusterName: ""
# Other tags, each KEY or KEY=VALUE. A group must have them all.
discoveryTags: []
# Groups by name, each {name, min, max}. The name is an Auto Scaling group's or an EKS node group's.
groups: []
# By default the region that the SDK finds, or else that of the nodes.
region: ""

# Plan beside the present autoscaler: one replica, no Lease, and rights to read only.
dryRun: false

# Let davit restart a one-replica Deployment whose pod is annotated davit/start-first, to move it without a gap.
startFirst: false
# The name or URL of the SQS queue for Spot warnings and other notices.
interruptionQueue: ""
# The content of the policy file (docs/policy.md). An edit takes effect without a restart.
policy: {}
# Priorities by group name, such as {50: [spot], 10: [".*"]}. They turn on the priority expander.
priorities: {}
# Each turns on an API and grants its rights (docs/capacity-apis.md). The chart installs no CRD.
capacityAPIs:
  provisioningRequests: false
  buffers: false
  quotas: false
# More flags (docs/flags.md), such as [--scale-down-unneeded-time=5m]. They come last, and so win.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Keep both names, and the namespace, the same as Cluster Autoscaler's: the shared Lease keeps the two from acting together.
leaseName: cluster-autoscaler
statusConfigMapName: cluster-autoscaler-status
# Install even though a Cluster Autoscaler runs in another namespace, because it manages other groups.
allowOtherAutoscalers: false

serviceAccount:
  create: true
  # By default the name of the chart's other objects. A Pod Identity association needs only this name.
  name: ""
  # The IAM role, for IRSA.
  roleArn: ""
  annotations: {}

monitoring:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alerts: false
  # Labels by which your Prometheus selects them.
  labels: {}
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false
  dashboardLabels:
    grafana_dashboard: "1"

replicas: 2
# No memory limit is set: a kill in a large scale-up would come at the worst time.
resources:
  requests:
    cpu: 100m
    memory: 200Mi
priorityClassName: system-cluster-critical
# Default reaches AWS while CoreDNS waits for a node. An endpoint inside the cluster, such as a gRPC expander, needs ClusterFirst.
dnsPolicy: Default
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - key: CriticalAddonsOnly
    operator: Exists
# By default the replicas prefer different nodes.
affinity: {}
podLabels: {}
podAnnotations: {}
