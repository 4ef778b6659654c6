name: Evaluate with rcabench
description: Scores an agent, gates it against thresholds and the default branch, and reports in the job summary.

inputs:
  config:
    description: The configuration file. Without one, eval_config.yaml is read if it exists.
    default: ""
  run-args:
    description: More arguments of rcabench run. Quotes group words, and nothing is expanded.
    default: ""
  check-args:
    description: More arguments of rcabench check, such as --min-accuracy 0.7.
    default: ""
  stop-early:
    description: Set it to true to end the run of a pull request once the gate in the configuration has a verdict against the baseline.
    default: "false"
  name:
    description: Names the artifact and the stored baseline. A new name starts without a baseline.
    default: rca-results

outputs:
  verdict:
    description: pass, fail or none.
    value: ${{ steps.evaluate.outputs.verdict }}
  results:
    description: The results folder, with report.md, report.html, report.json and junit.xml.
    value: ${{ steps.paths.outputs.results }}

runs:
  using: composite
  steps:
    - id: paths
      shell: bash
      env:
        NAME: ${{ inputs.name }}
      run: |
        if [[ ! $NAME =~ ^[A-Za-z0-9][A-Za-z0-9_.-]*$ ]]; then
          echo "::error::The input name takes only letters, digits, dots, hyphens and underscores"
          exit 2
        fi
        cd "$GITHUB_ACTION_PATH/../../.."
        version=$(find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        {
          echo "source=$PWD"
          echo "version=${version%% *}"
          echo "bin=$RUNNER_TEMP/rcabench-bin"
          echo "results=$RUNNER_TEMP/rcabench/$NAME/results"
          echo "baseline=$RUNNER_TEMP/rcabench/$NAME/baseline"
        } >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/rcabench-bin" >> "$GITHUB_PATH"

    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.paths.outputs.bin }}
        key: rcabench-bin-${{ runner.os }}-${{ runner.arch }}-${{ steps.paths.outputs.version }}
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ steps.paths.outputs.source }}/go.mod
        # Its own cache cannot be keyed by a file outside the workspace.
        cache: false
    - id: build
      if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        SOURCE: ${{ steps.paths.outputs.source }}
        BIN: ${{ steps.paths.outputs.bin }}
      run: go -C "$SOURCE" build -buildvcs=false -o "$BIN/" ./cmd/rcabench
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.paths.outputs.bin }}
        key: ${{ steps.binary.outputs.cache-primary-key }}

    # No cache has this key, so the newest that it is a prefix of is restored.
    - if: github.event_name == 'pull_request'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.paths.outputs.baseline }}
        key: rcabench-baseline/${{ inputs.name }}/
        restore-keys: rcabench-baseline/${{ inputs.name }}/
    - id: evaluate
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        RUN_ARGS: ${{ inputs.run-args }}
        CHECK_ARGS: ${{ inputs.check-args }}
        STOP_EARLY: ${{ inputs.stop-early }}
        RESULTS: ${{ steps.paths.outputs.results }}
        BASELINE: ${{ steps.paths.outputs.baseline }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: bash "$GITHUB_ACTION_PATH/evaluate.sh"
    - if: ${{ !cancelled() && steps.evaluate.outputs.store == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.paths.outputs.baseline }}
        key: rcabench-baseline/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ always() && steps.paths.outputs.results != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.paths.outputs.results }}
        overwrite: true
