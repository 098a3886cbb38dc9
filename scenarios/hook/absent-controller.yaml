version: 1
about: While davit is away, its hook lets an instance go after two minutes.
groups:
  - {name: web, zones: [a], min: 1, max: 5, size: 1}
steps:
  - wait: 1m
    expect: {hooks: 1, bill: {web/0: 0.096}}
  - restart: 1h
    retire: [web/0]
    wait: 110s
    expect: {bill: {web/0: 0.096}}
  - wait: 20s
    expect: {bill: {web/0: 0}, nodes: 1}
