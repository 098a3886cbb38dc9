version: 1
about: A zone whose only node is tainted counts as an empty domain, unless the constraint honours taints.
groups:
  - {name: in-a, zones: [a], max: 10}
  - {name: in-b, zones: [b], min: 1, max: 1, size: 1, taints: ["team=ml:NoSchedule"]}
steps:
  - workloads:
      - {name: ignoring, replicas: 3, cpu: 1500m, spread: zone}
      - name: honouring
        replicas: 3
        cpu: 1500m
        spec:
          topologySpreadConstraints:
            - {maxSkew: 1, nodeTaintsPolicy: Honor, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: honouring}}}
    wait: 5m
    expect: {running: {ignoring: 1, honouring: 3}, launched: 4, waits: {ignoring TopologySpread: 2}}
