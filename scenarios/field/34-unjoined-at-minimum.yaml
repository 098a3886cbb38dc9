version: 1
about: An instance that never joins is replaced, though the group is at its minimum.
groups:
  - {name: web, min: 3, max: 3, size: 3}
always: {desired: 3, ended: {web/1: 0, web/2: 0}}
steps:
  - editGroups:
      - {name: web, boot: {neverJoins: true}}
    kill: [web/0]
    wait: 14m
    expect: {launched: 1, ready: 2}
  - wait: 3m
    expect: {ended: {web/3: 1}, launched: 2}
