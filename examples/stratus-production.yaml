# What undo and retry are worth to stratus among rivals: see docs/episodes.md.
#   rcabench run --config examples/stratus-production.yaml

benchmark:
  suite: production
  count: 30
  seed: 21
evaluation:
  mode: remediate
agents:
  - undo-latest
  - {name: undo and retry, adapter: stratus, guard: tnr}
  - {name: retry alone, adapter: stratus}
  - {name: undo alone, adapter: stratus, guard: tnr, options: {retry: false}}
  - {name: neither, adapter: stratus, options: {retry: false}}
  - scripted
