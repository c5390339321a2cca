version: "2"

run:
  tests: true
  build-tags:
    - external

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell # With no locale it accepts British and American spelling alike.
    - modernize
    - nilerr
    - unconvert
    - unparam
  settings:
    staticcheck:
      checks:
        - all
        - -ST1005 # Errors are shown to people, as whole sentences.
        # The rest are off by default too; setting this list replaces the default.
        - -ST1000
        - -ST1003
        - -ST1016
        - -ST1020
        - -ST1021
        - -ST1022
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
