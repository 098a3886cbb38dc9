version: 1
about: A cluster that has grown and shrunk, and is doing both again.
groups:
  - {name: general, type: m5.xlarge, min: 3, max: 60, size: 6}
  - {name: memory, type: r5.2xlarge, min: 0, max: 20, labels: {pool: memory}, taints: ["pool=memory:NoSchedule"]}
  - {name: batch-spot, type: c5.2xlarge, spot: true, min: 0, max: 40, labels: {pool: batch}, taints: ["pool=batch:NoSchedule"]}
workloads:
  - {name: web, replicas: 30, cpu: 600m, memory: 1Gi}
steps:
  - wait: 5m
  - scale: {web: 110}
    workloads:
      - {name: cache, replicas: 10, cpu: 2, memory: 24Gi, nodeSelector: {pool: memory}, tolerate: [pool]}
    wait: 8m
  - workloads:
      - {name: reports, replicas: 60, cpu: 2, memory: 3Gi, nodeSelector: {pool: batch}, tolerate: [pool]}
    wait: 12m
  - scale: {reports: 30}
    wait: 16m
  - scale: {web: 70}
    wait: 4m
  - scale: {reports: 45}
    shortages:
      - {type: c5.2xlarge, zone: us-east-1c}
    workloads:
      - {name: trainer, replicas: 2, cpu: 4, memory: 100Gi}
    wait: 35s
