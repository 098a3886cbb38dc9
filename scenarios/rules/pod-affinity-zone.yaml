version: 1
about: A pod that must be near another, in another namespace, gets a node in that zone and does not leave it.
groups:
  - {name: in-a, zones: [a], min: 1, max: 5, size: 1}
  - {name: in-b, zones: [b], max: 5, size: 1}
objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: data, labels: {tier: data}}}
workloads:
  - {name: db, namespace: data, replicas: 1, cpu: 1800m, on: [in-b]}
steps:
  - workloads:
      - name: api
        replicas: 1
        cpu: 500m
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {tier: data}}}
    wait: 30m
    expect: {running: 2, launched: {in-a: 0, in-b: 1}, evicted: 0, stays: {in-b/1 NoPlace: 1}}
