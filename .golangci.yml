version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, bodyclose, copyloopvar]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      # Flush reports what these would.
      exclude-functions: [(*bufio.Writer).WriteString, (*bufio.Writer).WriteRune]
    # What each folder may import of this module: see docs/architecture.md.
    depguard:
      rules:
        arrow:
          list-mode: lax
          files: ["!**/dataset/*.go"]
          deny: [{pkg: github.com/apache/arrow, desc: only dataset reads and writes Parquet}]
        schema:
          list-mode: lax
          files: ["**/schema/*.go", "!$test"]
          deny: &ours [{pkg: github.com/rcabench/rcabench, desc: see the layers in docs/architecture.md}]
        leaves:
          list-mode: lax
          files: ["**/dataset/*.go", "**/noise/*.go", "**/metrics/*.go", "**/internal/stats/*.go", "**/internal/draw/*.go", "**/internal/sim/*.go", "**/internal/query/*.go", "**/internal/ruleout/*.go", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/text
            - github.com/rcabench/rcabench/internal/version
            - github.com/rcabench/rcabench/internal/logline
            - github.com/rcabench/rcabench/internal/query/course
        adapter:
          list-mode: strict
          files: ["**/adapter/**", "**/internal/protocol/**", "!$test"]
          allow:
            - $gostd
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/protocol
        transport:
          list-mode: lax
          files: ["**/internal/transport/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/adapter
            - github.com/rcabench/rcabench/internal/protocol
            - github.com/rcabench/rcabench/python
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
            - github.com/rcabench/rcabench/internal/version
        report:
          list-mode: lax
          files: ["**/report/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/metrics
            - github.com/rcabench/rcabench/report
            - github.com/rcabench/rcabench/internal/draw
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/text
        scenario:
          list-mode: lax
          files: ["**/internal/scenario/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/sim
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
        production:
          list-mode: lax
          files: ["**/internal/production/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/sim
            - github.com/rcabench/rcabench/internal/scenario
            - github.com/rcabench/rcabench/internal/ruleout
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
        suite:
          list-mode: lax
          files: ["**/internal/suite/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/dataset
            - github.com/rcabench/rcabench/noise
            - github.com/rcabench/rcabench/metrics
            - github.com/rcabench/rcabench/internal/scenario
            - github.com/rcabench/rcabench/internal/production
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
            - github.com/rcabench/rcabench/internal/version
        episode:
          list-mode: lax
          files: ["**/internal/episode/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/noise
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/sim
            - github.com/rcabench/rcabench/internal/scenario
            - github.com/rcabench/rcabench/internal/production
            - github.com/rcabench/rcabench/internal/suite
            - github.com/rcabench/rcabench/dataset
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
        importer:
          list-mode: lax
          files: ["**/internal/importer/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/dataset
            - github.com/rcabench/rcabench/internal/importer
            - github.com/rcabench/rcabench/internal/text
            - github.com/rcabench/rcabench/internal/version
        agents:
          list-mode: lax
          files: ["**/internal/agents/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/adapter
            - github.com/rcabench/rcabench/internal/agents
            - github.com/rcabench/rcabench/internal/protocol
            - github.com/rcabench/rcabench/internal/transport
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/logline
            - github.com/rcabench/rcabench/internal/text
        replay:
          list-mode: lax
          files: ["**/internal/replay/**", "!$test"]
          deny: *ours
          allow:
            - github.com/rcabench/rcabench/schema
            - github.com/rcabench/rcabench/internal/stats
            - github.com/rcabench/rcabench/internal/query
            - github.com/rcabench/rcabench/internal/text
            - github.com/rcabench/rcabench/internal/replay
        run:
          list-mode: lax
          files: ["**/internal/run/**", "!$test"]
          deny:
            - {pkg: github.com/rcabench/rcabench/report, desc: running and reporting meet in files}
            - {pkg: github.com/rcabench/rcabench/internal/server, desc: the server depends on the run}
formatters:
  enable: [gofmt]
