version: 1
about: Without the right to nominate, every pod still runs, and davit stops asking.
kubernetes: {deny: [update pods/status]}
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 20}
workloads:
  - {name: small, replicas: 4, cpu: 800m}
  - {name: large, replicas: 4, cpu: 3}
steps:
  - until: {running: 8}
    within: 3m
  - wait: 5m
    expect: {kubeCalls: {update pods/status: 1..8}, launched: 4..7}
