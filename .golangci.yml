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
    - depguard
    - errorlint
    - gocritic
    - misspell # With no locale it accepts British and American spelling alike.
    - modernize
    - nilerr
    - unconvert
    - unparam
  settings:
    # Imports point down this list. A rule's pkg is a prefix.
    depguard:
      rules:
        cli:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
        console: # lumics-mcp links none of it.
          files: ["**/*.go", "!**/internal/serve/console/**", "!**/internal/cli/consolecli/**", "!**/cmd/lumics-console/**", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve/console
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli/consolecli
        install:
          files: ["**/internal/install/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
        serve:
          files: ["**/internal/serve/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        tools:
          files: ["**/internal/tools/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        watch:
          files: ["**/internal/watch/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        output:
          files: ["**/internal/output/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        change:
          files: ["**/internal/change/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        network:
          files: ["**/internal/network/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        one-way-in: # Samples come only from the Querier.
          files: ["**/internal/network/**", "**/internal/output/**", "**/internal/change/**", "**/internal/watch/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/telemetry/metrics
        rules: # Pure functions.
          files: ["**/internal/network/rules/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lumics-mcp/lumics-mcp/internal/base/naming
            - github.com/lumics-mcp/lumics-mcp/internal/base/percentile
            - github.com/lumics-mcp/lumics-mcp/internal/base/role
            - github.com/lumics-mcp/lumics-mcp/internal/base/when
            - github.com/lumics-mcp/lumics-mcp/internal/telemetry/model
          deny:
            - pkg: context
            - pkg: os
        stats:
          files: ["**/internal/network/stats/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lumics-mcp/lumics-mcp/internal/base/percentile
            - github.com/lumics-mcp/lumics-mcp/internal/base/when
        telemetry:
          files: ["**/internal/telemetry/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/network
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        model:
          files: ["**/internal/telemetry/model/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lumics-mcp/lumics-mcp/internal/base/
        estate:
          files: ["**/internal/estate/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/network
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/telemetry
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        lumics:
          files: ["**/internal/lumics/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/network
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/telemetry
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/estate
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        config:
          files: ["**/internal/config/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/network
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/telemetry
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/estate
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/lumics
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        base:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/cli
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/install
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/serve
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/tools
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/watch
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/output
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/change
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/network
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/telemetry
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/estate
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/lumics
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/config
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/testing
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/demo
        demo:
          files: ["**/internal/demo/**", "!$test"]
          deny:
            - pkg: github.com/lumics-mcp/lumics-mcp/internal/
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
