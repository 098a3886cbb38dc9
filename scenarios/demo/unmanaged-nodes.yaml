version: 1
about: Fargate, hybrid, Auto Mode and Karpenter nodes share the cluster. davit uses their room and logs no warning.
groups:
  - {name: workers, zones: [a], type: m5.large, max: 10, size: 1}
objects:
  - &node
    kind: Node
    metadata: {name: on-premises, labels: {eks.amazonaws.com/compute-type: hybrid}}
    spec: {providerID: "eks-hybrid:///us-east-1/prod/mi-0ccc"}
    status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: 2, memory: 8Gi, pods: 20}}
  - {<<: *node, metadata: {name: karpenter, labels: {karpenter.sh/nodepool: default}}, spec: {providerID: "aws:///us-east-1a/i-0bbbbbbbbbbbbbbbb"}}
  - {<<: *node, metadata: {name: auto-mode, labels: {eks.amazonaws.com/compute-type: auto}}, spec: {providerID: "aws:///us-east-1a/i-0aaaaaaaaaaaaaaaa"}}
  - {<<: *node, metadata: {name: no-provider-id}, spec: {}}
  - {<<: *node, metadata: {name: odd-provider-id}, spec: {providerID: "aws://"}}
  - <<: *node
    metadata: {name: fargate-ip-10-0-9-1, labels: {eks.amazonaws.com/compute-type: fargate}}
    spec: {providerID: "aws:///us-east-1a/4f2/fargate-ip-10-0-9-1", taints: [{key: eks.amazonaws.com/compute-type, value: fargate, effect: NoSchedule}]}
always: {log: {WARN: 0, ERROR: 0}}
steps:
  - say: Six nodes belong to no group. Six pods fit on the nodes that there are, so nothing is launched.
    workloads: [{name: web, replicas: 6, cpu: 1500m}]
    wait: 1h
    expect: {running: 6, launched: 0}
  - say: One more pod does not fit, and gets one node.
    scale: {web: 7}
    wait: 5m
    expect: {running: 7, launched: 1}
  - say: The load goes. davit removes its own nodes and leaves the other six alone.
    scale: {web: 0}
    wait: 1h
    expect: {nodes: 0}
