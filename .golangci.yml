version: "2"

run:
  build-tags: [cankernel, peers]

linters:
  default: standard
  enable: [depguard, errorlint, gocritic, revive, unconvert, unparam]
  settings:
    # A point goes one way through the packages. Each rule lists what a folder may import of the project;
    # "$" ends a package whose subpackages are not allowed. Only app and cli, the wiring, may import anything.
    depguard:
      rules:
        input:
          files: ["**/internal/input/**", "!$test"]
          list-mode: lax
          deny: &project [{pkg: edrbench/internal, desc: "the rules in .golangci.yml say what this folder may import"}]
          allow: [edrbench/internal/input]
        trial:
          files: ["**/internal/trial/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial]
        config:
          files: ["**/internal/config/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial]
        hook:
          files: ["**/internal/hook/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial]
        can:
          files: ["**/internal/can/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can]
        diag:
          files: ["**/internal/diag/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can, edrbench/internal/diag, edrbench/internal/hook]
        edr:
          files: ["**/internal/edr/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr]
        judge:
          files: ["**/internal/judge/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr]
        scenario:
          files: ["**/internal/scenario/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr]
        characterize and conform:
          files: ["**/internal/characterize/**", "**/internal/conform/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr, edrbench/internal/judge, edrbench/internal/worker]
        rig:
          files: ["**/internal/rig/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can, edrbench/internal/diag, edrbench/internal/edr, edrbench/internal/hook, edrbench/internal/rig]
        offline:
          files: ["**/internal/offline/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can, edrbench/internal/diag, edrbench/internal/edr, edrbench/internal/judge, edrbench/internal/rig]
        worker:
          files: ["**/internal/worker/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr, edrbench/internal/judge, edrbench/internal/rig, edrbench/internal/scenario]
        search:
          files: ["**/internal/search/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/region, edrbench/internal/search]
        region:
          files: ["**/internal/region/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/region]
        campaign:
          files: ["**/internal/campaign/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr, edrbench/internal/region/coverage, edrbench/internal/search, edrbench/internal/store]
        fleet:
          files: ["**/internal/fleet/*.go", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial]
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/edr, edrbench/internal/search$]
        finding:
          files: ["**/internal/finding/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/region]
        report:
          files: ["**/internal/report/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/conform, edrbench/internal/edr, edrbench/internal/finding, edrbench/internal/localize$, edrbench/internal/region/boxes, edrbench/internal/region/shape, edrbench/internal/report, edrbench/internal/search$, edrbench/internal/search/pathga, edrbench/internal/store]
        suite:
          files: ["**/internal/suite/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/report/export, edrbench/internal/search$, edrbench/internal/store, edrbench/internal/suite]
        localize:
          files: ["**/internal/localize/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can, edrbench/internal/diag/xcp, edrbench/internal/edr, edrbench/internal/localize, edrbench/internal/worker]
        web:
          files: ["**/internal/web/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/campaign, edrbench/internal/can/canlog, edrbench/internal/config, edrbench/internal/edr, edrbench/internal/finding, edrbench/internal/localize$, edrbench/internal/report, edrbench/internal/search, edrbench/internal/store, edrbench/internal/suite/failurelist, edrbench/internal/web]
        sim:
          files: ["**/internal/sim/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: [edrbench/internal/input, edrbench/internal/trial, edrbench/internal/can, edrbench/internal/diag, edrbench/internal/edr, edrbench/internal/rig/wiring, edrbench/internal/sim]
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
