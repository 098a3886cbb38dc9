version: 1
about: A group below the minimum that --nodes gives it grows to that, evenly.
flags: [--enforce-node-group-min-size, "--nodes=3:10:main"]
groups:
  - {name: main, max: 10}
steps:
  - wait: 1h
    expect: {nodes: {main/a: 1, main/b: 1, main/c: 1}, launched: 3}
