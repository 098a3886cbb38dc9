version: 1
about: Nodes of every other kind cause no warning, are never written to and do not count against health. Their room counts.
groups:
  - {name: main, zones: [a], max: 5, size: 1}
  - {name: by-hand, zones: [a], max: 5, size: 1, onlyTags: true}
objects:
  - &node
    apiVersion: v1
    kind: Node
    metadata: {name: fargate, labels: {eks.amazonaws.com/compute-type: fargate}}
    spec: {providerID: "aws:///us-east-1a/4f2/fargate-ip-10-0-0-1.ec2.internal"}
    status: {conditions: [{type: Ready, status: Unknown}]}
  - {<<: *node, metadata: {name: auto, labels: {eks.amazonaws.com/compute-type: auto}}, spec: {providerID: "aws:///us-east-1a/i-0aaa"}}
  - {<<: *node, metadata: {name: karpenter, labels: {karpenter.sh/nodepool: default}}, spec: {providerID: "aws:///us-east-1a/i-0bbb"}}
  - {<<: *node, metadata: {name: odd}, spec: {providerID: "aws://"}}
  - {<<: *node, metadata: {name: nameless}, spec: {}}
  - apiVersion: v1
    kind: Node
    metadata: {name: hybrid, labels: {eks.amazonaws.com/compute-type: hybrid}}
    spec: {providerID: "eks-hybrid:///us-east-1/prod/mi-0ccc"}
    status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: 4, memory: 8Gi, pods: 10}}
workloads:
  - {name: local, replicas: 1, cpu: 1900m, on: [by-hand]}
  - {name: web, replicas: 1, cpu: 500m, on: [main]}
steps:
  - wait: 5m
    expect: {unneeded: {main: 1, by-hand: 0}}
  - say: The managed node's pod moves to the hybrid node.
    wait: 1h
    expect:
      running: 2
      nodes: {main: 0, by-hand: 1}
      kubeCalls: {update nodes: 2}
      calls: {write by-hand: 0}
      log: {WARN: 0, ERROR: 0}
