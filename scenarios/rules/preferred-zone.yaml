version: 1
about: Preferred node affinity picks the zone among equals.
groups:
  - {name: main, max: 10}
steps:
  - workloads:
      - name: web
        replicas: 1
        spec:
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - {weight: 10, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1c]}]}}
    wait: 3m
    expect: {running: 1, launched: {main/c: 1, main: 1}}
