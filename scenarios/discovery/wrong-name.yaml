version: 1
about: A name that matches nothing is said once, with the account, the region and the nearest names.
flags: ["--nodes=0:10:workerz", "--nodes=0:10:main"]
groups:
  - {name: main, max: 10}
  - {name: workers, max: 10}
steps:
  - workloads: [{name: web, replicas: 3, cpu: 1500m}]
    until: {running: 3}
    within: 3m
  - wait: 2h
    expect: {log: {"workerz * 111122223333 * us-east-1 * workers": 1, workerz: 1}, launched: {workers: 0}}
