version: "2"
linters:
  default: standard
  enable: [misspell, unconvert]
  settings:
    misspell:
      ignore-rules: [searchd]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
