version: 1
about: With matchLabelKeys a new revision may share a node with the old, so a rollout needs no node. Without them it does.
groups:
  - {name: keyed, zones: [a], min: 2, max: 10, size: 2, labels: {pool: keyed}}
  - {name: plain, zones: [a], min: 2, max: 10, size: 2, labels: {pool: plain}}
workloads:
  - name: keyed
    replicas: 2
    nodeSelector: {pool: keyed}
    on: [keyed]
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: keyed}}, matchLabelKeys: [pod-template-hash]}
  - {name: plain, replicas: 2, nodeSelector: {pool: plain}, apart: node, on: [plain]}
steps:
  - rollOut: [keyed, plain]
    wait: 30m
    expect: {running: 4, pending: 0, launched: {keyed: 0, plain: 1}, nodes: 4}
