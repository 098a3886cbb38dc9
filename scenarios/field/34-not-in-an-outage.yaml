version: 1
about: When most nodes go silent at once, none is ended.
groups:
  - {name: web, type: m5.xlarge, min: 6, max: 6, size: 6}
workloads:
  - {name: busy, replicas: 6, cpu: 3, on: [web]}
steps:
  - hang: [web/a, web/b]
    wait: 2h
    expect: {ended: 0, findings: {Outage: 1}}
  - recover: [web/a, web/b]
    wait: 30m
    expect: {ended: 0, running: 6, findings: {Outage: 0}}
