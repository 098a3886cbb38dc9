version: 1
timeZone: Europe/Berlin

headroom:
  - name: ci
    pods: 3
    requests: {cpu: 1500m, memory: 2Gi}
    nodeSelector: {pool: ci}
    tolerations:
      - {key: ci, operator: Exists, effect: NoSchedule}
  - name: web
    percent: 10%
    during:
      - {days: Mon-Fri}

minimums:
  - group: web
    size: 10
    during:
      - {days: Mon-Fri, from: "08:00", to: "18:00"}

disruption:
  budget: 10%
  exemptEmpty: true
  during:
    - {from: "22:00", to: "06:00"}
    - {days: [Sat, Sun], timeZone: America/New_York}

prices:
  reserved: 0.061
