version: 1
about: Sixty pods with a hard zone spread get nine nodes in one step, with LaunchInstances.
role: full
groups:
  - {name: main, type: m5.2xlarge, max: 50}
steps:
  - workloads:
      - name: web
        replicas: 60
        cpu: 1
        spec:
          topologySpreadConstraints:
            - {maxSkew: 1, minDomains: 3, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
    wait: 5s
    expect: {launched: {main/a: 3, main/b: 3, main/c: 3}}
  - wait: 30m
    expect: {running: 60, launched: 9, nodes: 9}
