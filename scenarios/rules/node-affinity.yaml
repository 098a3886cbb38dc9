version: 1
about: Each operator of node affinity picks its group. A node goes only if its pod's rule allows another.
groups:
  - {name: old, zones: [a], max: 5, labels: {generation: "4", legacy: "true"}}
  - {name: new, zones: [a], max: 5, labels: {generation: "7"}}
steps:
  - workloads:
      - name: modern
        replicas: 1
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: generation, operator: Gt, values: ["5"]}
                      - {key: generation, operator: NotIn, values: ["6"]}
                      - {key: legacy, operator: DoesNotExist}
    wait: 2m
    expect: {running: 1, launched: {old: 0, new: 1}}
  - workloads:
      - name: ancient
        replicas: 1
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions: [{key: generation, operator: In, values: ["1"]}]
                  - matchExpressions: [{key: generation, operator: Lt, values: ["5"]}, {key: legacy, operator: Exists}]
    wait: 30m
    expect: {running: 2, launched: {old: 1, new: 1}, evicted: 0, stays: {"* NoPlace": 2}}
