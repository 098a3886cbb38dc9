version: 1
about: A restart does not let a second repair follow the first at once.
groups:
  - {name: web, zones: [a], min: 9, max: 9, size: 9}
steps:
  - wait: 1m
  - {hang: [web/0, web/1], until: {ended: 1}, within: 25m}
  - {restart: 5s, wait: 4m, expect: {ended: 1}}
  - {wait: 3m, expect: {ended: 2, desired: 9}}
