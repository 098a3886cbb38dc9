version: 1
about: It is an outage only when the unready nodes exceed both the count and the percentage.
flags: [--ok-total-unready-count=1, --max-total-unready-percentage=30]
groups:
  - {name: web, min: 6, max: 6, size: 6}
steps:
  - {hang: [web/0, web/1], wait: 3m, expect: {findings: {Outage: 1}, kubeEvents: {ClusterUnhealthy: 1}}}
  - {flags: [--ok-total-unready-count=2, --max-total-unready-percentage=30], restart: 1s, wait: 1m, expect: {findings: {Outage: 0}}}
  - {flags: [--ok-total-unready-count=1, --max-total-unready-percentage=40], restart: 1s, wait: 1m, expect: {findings: {Outage: 0}}}
