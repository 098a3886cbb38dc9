version: 1
about: The log has the start and the end of each pause, once.
flags: [--v=4]
groups:
  - {name: web, min: 1, max: 3, size: 1}
steps:
  - {pauses: [{}], wait: 10m, expect: {log: {"reason=Paused": 1, "cleared=Paused": 0}}}
  - {pauses: [], wait: 2m, expect: {log: {"reason=Paused": 1, "cleared=Paused": 1}}}
  - {pauses: [{}], wait: 10m, expect: {log: {"reason=Paused": 2, "cleared=Paused": 1}}}
