version: 1
about: A missing group, an unknown type, an attribute-based group and a Fargate node do not stop the good group.
role: ca
flags: ["--nodes=0:10:good", "--nodes=0:10:missing", "--nodes=0:10:odd", "--nodes=0:10:attributes"]
types: [{name: zz9.plural, vcpus: 2, memoryMiB: 4096, price: 9}]
groups:
  - {name: good, max: 10, labels: {pool: good}}
  - {name: odd, type: zz9.plural, max: 10}
  - {name: attributes, requirements: {}, max: 10}
objects:
  - kind: Node
    metadata: {name: fargate-ip-10-0-0-1}
    spec: {providerID: "aws:///us-east-1a/abc/fargate-ip-10-0-0-1"}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m, nodeSelector: {pool: good}}]
    until: {running: 3}
    within: 3m
  - remove: [web]
    wait: 30m
    expect: {nodes: 0, launched: 3, log: {"missing * 111122223333 * us-east-1": 1, fargate: 0}}
