version: 1
about: A scale-down empties one zone, which makes AZRebalance end a busy node. davit prevents it, and drains what AWS does end.
groups:
  - {name: suspendable, type: m5.xlarge, max: 12, size: 9, labels: {pool: one}}
  - {name: managed, managed: true, type: m5.xlarge, max: 12, size: 9, labels: {pool: two}}
workloads:
  - {name: web, replicas: 6, cpu: 3, nodeSelector: {pool: one}, on: [suspendable/b, suspendable/c]}
  - {name: api, replicas: 6, cpu: 3, nodeSelector: {pool: two}, on: [managed/b, managed/c]}
always: {killed: 0, skew: {managed: "<=1"}}
steps:
  - say: Two groups stand at 3/3/3, and in each the three nodes of us-east-1a are idle. davit may suspend AZRebalance only on the self-managed one.
    wait: 1h
    expect: {nodes: {suspendable/a: 0, managed/a: 2}, evicted: 0, launched: 0}
  - say: AWS ends a busy instance for a reason of its own. davit's hook holds it until it is drained.
    retire: [suspendable/b/0]
    wait: 10m
    expect: {running: 12, evicted: 1}
