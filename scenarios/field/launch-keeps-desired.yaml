version: 1
about: If LaunchInstances leaves desired capacity alone, davit makes that good at once and never calls it again.
behaviour: {launchKeepsDesired: true}
groups:
  - {name: web, type: m5.large, zones: [a], max: 10, size: 2}
workloads:
  - {name: web, replicas: 2, cpu: 1500m}
always: {ended: 0, killed: 0}
steps:
  - scale: {web: 3}
    wait: 5m
    expect: {running: 3, desired: 3, events: {DesiredNotRaised: 1}}
  - restart: 10s
    wait: 2h
  - scale: {web: 4}
    wait: 5m
    expect: {running: 4, desired: 4, calls: {LaunchInstances: 1}}
