version: "2"

run:
  build-tags: [cankernel, peers]

linters:
  default: standard
  enable: [errorlint, gocritic, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, "(*text/tabwriter.Writer).Flush"]
  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `.*Close` is not checked'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
