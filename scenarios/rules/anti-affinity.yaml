version: 1
about: Anti-affinity holds in both directions, over nodes and zones, in scale-up and scale-down.
groups:
  - {name: main, max: 10, size: 1}
workloads:
  - name: loner
    replicas: 1
    on: [main]
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: noisy}}}]
steps:
  - say: The new pod has no rule of its own.
    workloads: [{name: noisy, replicas: 1}]
    wait: 30m
    expect: {running: 2, launched: 1, evicted: 0}
  - workloads: [{name: quorum, replicas: 4, apart: zone}]
    wait: 30m
    expect: {running: {quorum: 3}, nodes: 3, launched: 2, evicted: 0, waits: {quorum PodAntiAffinity: 1}}
