version: 1
about: The same under Cluster Autoscaler's IAM policy, with a custom discovery tag that both clusters share.
role: ca
flags: ["--node-group-auto-discovery=asg:tag=team=shop"]
groups:
  - {name: ours, zones: [a], min: 1, max: 5, size: 1, tags: {team: shop}}
  - {name: ours-empty, zones: [a], max: 5, labels: {pool: spare}, onlyTags: true, tags: {team: shop}}
  - {name: their-tag, cluster: staging, max: 5, size: 3, labels: {pool: theirs}, tags: {team: shop}}
  - {name: their-untagged, cluster: staging, max: 5, size: 3, labels: {pool: theirs}, onlyTags: true, tags: {team: shop}}
  - {name: their-empty, cluster: staging, max: 5, labels: {pool: theirs}, onlyTags: true, tags: {team: shop}}
  - {name: their-namesake, namesake: true, max: 5, size: 3, labels: {pool: theirs}, tags: {team: shop}}
always: {ended: 0, calls: {"write their-*": 0}}
steps:
  - workloads:
      - {name: astray, replicas: 1, nodeSelector: {pool: theirs}}
      - {name: web, replicas: 1, nodeSelector: {pool: spare}}
    wait: 30m
  - restart: 1m
    wait: 30m
    expect: {running: {web: 1, astray: 0}, launched: {ours-empty: 1, "*": 1}, findings: {OtherCluster: 4}}
