#!/usr/bin/env bash
# Runs, gates and reports, and exits as the gate does. action.yml sets the variables.
set -euo pipefail

# split ARRAY TEXT reads quotes as a shell does, but expands and runs nothing.
split() {
  local words
  words=$(xargs -r printf '%s\n' <<<"$2")
  mapfile -t "$1" < <(printf '%s' "$words")
}
run_args=() check_args=() config=() baseline=()
split run_args "$RUN_ARGS"
split check_args "$CHECK_ARGS"
[ -z "$CONFIG" ] || config=(--config "$CONFIG")

gate=$(mktemp)
trap 'rm -f "$gate"' EXIT
if [ -d "$BASELINE" ]; then
  baseline=(--baseline "$BASELINE")
elif [ "$GITHUB_EVENT_NAME" = pull_request ]; then
  echo "No results of $DEFAULT_BRANCH are stored, so nothing was compared with them." | tee "$gate" | sed 's/^/::warning::/'
fi

# From here on the log quotes the agent, whose lines must not be read as workflow
# commands. One stream keeps them behind the line that says so.
exec 2>&1
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
trap 'rm -f "$gate"; echo "::$resume::"' EXIT

early=() reports=()
[ "$STOP_EARLY" != true ] || early=("${baseline[@]}")
files=(report.md report.html report.json junit.xml)
for file in "${files[@]}"; do
  reports+=(--report "$RESULTS/$file")
done

# Against a baseline, run exits as the gate does, so its folder says whether it ran.
code=0
if rcabench run "${config[@]}" "${run_args[@]}" "${early[@]}" --output "$RESULTS" || [[ ${#early[@]} -gt 0 && -f $RESULTS/report.md ]]; then
  rcabench check --input "$RESULTS" "${config[@]}" "${baseline[@]}" "${reports[@]}" "${check_args[@]}" 2>&1 |
    sed '/^wrote /d' | tee -a "$gate" || code=$?
else
  code=2
  echo "The run stopped early: the log says why." >>"$gate"
fi
case $code in
  0) verdict=pass title="The gate passed" ;;
  1) verdict=fail title="The gate failed" ;;
  *) verdict=none title="The gate gave no verdict" ;;
esac
echo "verdict=$verdict" >>"$GITHUB_OUTPUT"

# A baseline that the gate refused must not cost the reader the report.
for file in "${files[@]}"; do
  [ -f "$RESULTS/$file" ] || rcabench report --input "$RESULTS" --output "$RESULTS/$file" || break
done
{
  printf '# %s\n\n' "$title"
  sed 's/^/    /' "$gate"
  echo
  [ ! -f "$RESULTS/report.md" ] || cat "$RESULTS/report.md"
} >>"$GITHUB_STEP_SUMMARY"

# Other events, such as pull_request_target, have the branch's ref but may run other code.
if [[ $verdict != none && $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" && $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch)$ ]]; then
  mkdir -p "$BASELINE"
  cp "$RESULTS"/{run.json,cases.jsonl,trials.jsonl} "$BASELINE"
  echo "store=true" >>"$GITHUB_OUTPUT"
fi
exit "$code"
