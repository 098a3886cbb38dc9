version: 1
about: Pods that are nominated to nodes that die before they are ready get new ones, even if davit restarts meanwhile.
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 20}
workloads:
  - {name: small, replicas: 4, cpu: 800m}
  - {name: large, replicas: 4, cpu: 3}
steps:
  - until: {kubeCalls: {update pods/status: 8}}
    within: 40s
  - kill: [web/0, web/1]
    restart: 5s
    until: {running: 8}
    within: 8m
  - settle: 1m
