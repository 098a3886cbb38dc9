version: 1
about: --max-surplus-nodes keeps a zone out of reach, and the event names the flag.
role: ca
flags: [--max-surplus-nodes=1]
groups:
  - {name: main, max: 20}
steps:
  - workloads: [{name: db, replicas: 1, cpu: 1, nodeSelector: {topology.kubernetes.io/zone: us-east-1b}}]
    wait: 20m
    expect: {launched: 0, kubeEvents: {"NotTriggerScaleUp * --max-surplus-nodes": 1}}
