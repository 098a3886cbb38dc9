version: 1
about: Init containers, sidecars, overhead and pod-level requests each make a pod too large for the small type, and for moving there.
groups:
  - {name: small, type: m5.large, zones: [a], min: 1, max: 10, size: 1}
  - {name: large, type: m5.xlarge, zones: [a], max: 10}
flags: [--scale-down-utilization-threshold=0.9]
steps:
  - workloads:
      - {name: init, replicas: 1, cpu: 100m, spec: {initContainers: [{name: load, resources: {requests: {cpu: 2}}}]}}
      - {name: sidecar, replicas: 1, cpu: 1, spec: {initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 1}}}]}}
      - {name: overhead, replicas: 1, cpu: 1750m, spec: {overhead: {cpu: 250m}}}
      - {name: pod-level, replicas: 1, spec: {resources: {limits: {cpu: 2}}}}
    wait: 30m
    expect: {running: 4, launched: {small: 0, large: 4}, evicted: 0, stays: {large NoPlace: 4}}
