version: 1
about: A start-up taint that lifts after 90 seconds costs one node. davit knows it by its name, or from a node that has shed it.
role: ca
groups:
  - {name: cilium, max: 5, labels: {pool: cilium}, startupTaints: ["node.cilium.io/agent-not-ready=true:NoExecute"], startupDelay: 90s}
  - {name: custom, max: 5, size: 1, labels: {pool: custom}, startupTaints: ["example.com/warming=true:NoSchedule"], startupDelay: 90s}
always: {launched: {cilium: "<=1", custom: "<=1"}}
steps:
  - until: {nodes: 0}
    within: 15m
  - workloads:
      - {name: first, replicas: 1, nodeSelector: {pool: cilium}}
      - {name: second, replicas: 1, nodeSelector: {pool: custom}}
    wait: 6m
    expect: {running: 2}
