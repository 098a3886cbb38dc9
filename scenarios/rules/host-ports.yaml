version: 1
about: Pods with one host port get a node each and keep it. A port that a DaemonSet holds on every node buys none.
groups:
  - {name: main, zones: [a], max: 10}
workloads:
  - {name: exporter, kind: DaemonSet, spec: {hostNetwork: true, containers: [{name: main, ports: [{containerPort: 9100}]}]}}
steps:
  - workloads:
      - {name: ingress, replicas: 3, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]}}
      - {name: dns, replicas: 3, spec: {containers: [{name: main, ports: [{containerPort: 80, hostPort: 80, protocol: UDP}]}]}}
      - {name: rival, replicas: 1, spec: {containers: [{name: main, ports: [{containerPort: 9100, hostPort: 9100}]}]}}
    wait: 30m
    expect: {running: 6, launched: 3, ended: 0, evicted: 0, waits: {rival HostPortInUse: 1}}
