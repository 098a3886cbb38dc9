version: 1
about: An instance that never joins is replaced, though the group is at its minimum.
groups:
  - {name: web, min: 3, max: 3, size: 3}
steps:
  - editGroups:
      - {name: web, boot: {neverJoins: true}}
    kill: [web/0]
    wait: 5m
    expect: {launched: 1, ready: 2}
  - editGroups:
      - {name: web, boot: {}}
    wait: 15m
    expect: {ended: {web/3: 1}, launched: 2, ready: 3, desired: 3}
