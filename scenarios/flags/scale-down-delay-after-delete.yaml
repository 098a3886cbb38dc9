version: 1
about: A removal delays the next.
flags: [--scale-down-delay-after-delete=20m, --max-scale-down-parallelism=1]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 9, size: 2}
steps:
  - wait: 30m
    expect: {ended: 1, stays: {web Cooldown: 1}}
  - wait: 15s
    expect: {ended: 2}
