version: 1
about: Sixty pods with a hard spread over at least three zones get nine nodes in one step, and the spread holds as they shrink.
groups:
  - {name: main, type: m5.2xlarge, max: 30}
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
  - wait: 3m
    expect: {running: 60, launched: 9}
  - scale: {web: 6}
    wait: 40m
    expect: {running: 6, nodes: {main/a: 1, main/b: 1, main/c: 1}, launched: 9}
