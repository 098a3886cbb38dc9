version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable:
    - errorlint
    - funlen
    - unconvert
  settings:
    funlen:
      lines: 70
      statements: -1
  exclusions:
    presets:
      # Closing a file that was only read, and printing to a terminal, have no failure worth handling.
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
