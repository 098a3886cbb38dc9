version: 1
about: A resource that only real nodes show is remembered at zero and across a restart. A tag can declare it beforehand.
role: ca
groups:
  - {name: seen, type: g4dn.xlarge, zones: [a], max: 5, size: 1, resources: {example.com/gpu-share: "4"}}
  - name: tagged
    type: g5.xlarge
    zones: [a]
    max: 5
    resources: {example.com/gpu-slice: "2"}
    tags: {k8s.io/cluster-autoscaler/node-template/resources/example.com/gpu-slice: "2"}
steps:
  - until: {nodes: 0}
    within: 15m
  - restart: 1m
    wait: 3m
  - workloads:
      - {name: shares, replicas: 5, requests: {example.com/gpu-share: 1}}
      - {name: slices, replicas: 2, requests: {example.com/gpu-slice: 1}}
    wait: 5m
    expect: {running: 7, launched: {seen: 2, tagged: 1}}
