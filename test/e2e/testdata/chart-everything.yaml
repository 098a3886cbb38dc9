# Every option of the chart that adds a flag, a right or an object.
image: registry.example/davit:test
imagePullSecrets: [{name: pull}]
clusterName: prod
discoveryTags: [k8s.io/cluster-autoscaler/enabled]
groups: [{name: "web: blue", min: 0, max: 1000000}]
region: us-east-1
interruptionQueue: interruptions
policy: {disruption: {budget: 10%}}
priorities: {50: [spot], 10: [".*"]}
capacityAPIs: {provisioningRequests: true, buffers: true, quotas: true}
extraArgs: [--scale-down-unneeded-time=5m]
extraEnv: [{name: AWS_MAX_ATTEMPTS, value: "5"}]
extraVolumes: [{name: certificate, secret: {secretName: expander}}]
extraVolumeMounts: [{name: certificate, mountPath: /certificate}]
serviceAccount: {name: autoscaler, roleArn: "arn:aws:iam::111122223333:role/davit", annotations: {team: platform}}
monitoring: {serviceMonitor: true, alerts: true, dashboard: true, labels: {release: prometheus}}
affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: system, operator: Exists}]}}]}}
podLabels: {team: platform}
podAnnotations: {team: platform}
