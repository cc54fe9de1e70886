version: "2"
linters:
  default: standard
  enable: [misspell, unconvert]
  settings:
    errcheck:
      # These assert an error, and return it only for a closer look.
      exclude-functions: ["(*searchd/core.rig).refuse", "(*searchd/core.rig).refused"]
    misspell:
      ignore-rules: [searchd]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These hold words of other languages, and typos on purpose.
      - linters: [misspell]
        path: core/(internal/analysis/|combined_test\.go)
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
