version: 1
about: Groups of another cluster match the discovery tag in every way that they can. davit writes to none, and says so once.
flags: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"]
groups:
  - {name: ours, zones: [a], min: 1, max: 5, size: 1}
  - {name: their-tag, cluster: staging, max: 5, size: 3, labels: {pool: theirs}}
  - {name: their-node-group, cluster: staging, managed: true, max: 5, size: 3, labels: {pool: theirs}}
  - {name: their-empty, cluster: staging, max: 5, labels: {pool: theirs}}
  - {name: no-tag, cluster: staging, max: 5, size: 3, labels: {pool: theirs}, onlyTags: true, tags: {k8s.io/cluster-autoscaler/enabled: "true"}}
  - {name: both-tags, cluster: staging, max: 5, size: 3, labels: {pool: theirs}, tags: {kubernetes.io/cluster/prod: owned, k8s.io/cluster-autoscaler/prod: owned}}
  - {name: namesake, namesake: true, max: 5, size: 3, labels: {pool: theirs}}
  - {name: empty-namesake, namesake: true, max: 5, labels: {pool: theirs}}
always: {ended: 0}
steps:
  - workloads:
      - {name: astray, replicas: 1, nodeSelector: {pool: theirs}}
      - {name: web, replicas: 2, cpu: 1500m}
    wait: 1h
    expect:
      running: {web: 2, astray: 0}
      launched: {ours: 1, "*": 1}
      calls: {"write their-*": 0, "write *-tag": 0, "write both-tags": 0, "write *namesake": 0}
      findings: {OtherCluster: 7}
      log: {"leaves group no-tag alone": 1}
