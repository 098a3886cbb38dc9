version: 1
about: A minimum of 10 holds on weekdays from 08:00 to 18:00 in Berlin.
start: 2027-01-08T06:30:00Z # a Friday, 07:30 in Berlin
policy:
  version: 1
  timeZone: Europe/Berlin
  minimums:
    - {group: web, size: 10, during: [{days: Mon-Fri, from: "08:00", to: "18:00"}]}
groups:
  - {name: web, managed: true, min: 1, max: 20, size: 1}
steps:
  - wait: 29m59s
    expect: {nodes: 1}
  - wait: 5s
    expect: {nodes: 10}
  - wait: 9h59m
    expect: {nodes: 10, ended: 0}
  - wait: 15m
    expect: {nodes: 1}
  - say: Saturday morning.
    wait: 15h
    expect: {nodes: 1, launched: 9}
