version: 1
about: Pods that are affine to each other over zones all get their nodes in one zone.
groups:
  - {name: main, max: 10}
steps:
  - workloads:
      - name: mpi
        replicas: 4
        cpu: 1500m
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: mpi}}}]
    wait: 5m
    expect: {running: 4, launched: 4, skew: {main: 4}}
