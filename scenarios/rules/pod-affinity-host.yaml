version: 1
about: A pending pod and one that must share its node are planned together, on a type that holds both.
groups:
  - {name: small, type: m5.large, zones: [a], max: 5}
  - {name: large, type: m5.xlarge, zones: [a], max: 5}
steps:
  - workloads:
      - name: api
        replicas: 1
        cpu: 1500m
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]
      - {name: cache, replicas: 1, cpu: 1500m}
    wait: 5m
    expect: {running: 2, launched: {small: 0, large: 1}}
