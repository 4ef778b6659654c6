#!/usr/bin/env bash
# Measures the figures of docs/performance.md, on Linux with two idle cores or more.
# Name some parts to run only those:
#   scripts/bench.sh [engine] [baro] [cores] [overhead] [production] [parts] [scale]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=.ci/tools
source .ci/tools
[ -x /usr/bin/time ] || debian /usr/bin/time time
python3 -c 'import sklearn' 2>/dev/null || micromamba install --yes --quiet --prefix "$tools" --channel conda-forge scikit-learn
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/" ./cmd/rcabench
rcabench=$work/rcabench

# timed CORES COMMAND... prints a command's seconds and peak megabytes.
timed() {
  taskset -c "$1" /usr/bin/time -o "$work/time" -f '%e %M' "${@:2}" >"$work/out" 2>"$work/err" || { cat "$work/err" >&2 && return 1; }
  awk '{printf "%s %.0f\n", $1, $2 / 1024}' "$work/time"
}

# median COMMAND... prints the middle one of three runs' lines, by the first number in them.
median() { for _ in 1 2 3; do "$@"; done | sort -n | sed -n 2p; }

ratio() { awk "BEGIN {printf \"%.1f\", $1 / $2}"; }

# suite NAME FLAGS... generates a dataset unless it is there, and notes what that took.
suite() { [ -d "$work/$1" ] || timed 0,1 "$rcabench" generate --output "$work/$1" "${@:2}" >"$work/$1.took"; }

play() { timed "$1" "$rcabench" run --config /dev/null --dataset "$work/$2" --output "$work/results" --overwrite "${@:3}"; }

engine() {
  local baseline=${SIMPY_BASELINE:-../shared/bench/simpy_baseline.py} ours theirs
  go test -c -o "$work/sim.test" ./internal/sim
  calls() { taskset -c 0 "$work/sim.test" -test.run '^$' -test.bench Calls -test.benchtime 3s | awk '/calls\/s/ {print $(NF - 1)}'; }
  ours=$(median calls)
  echo "engine: $ours calls/s"
  [ -f "$baseline" ] || { echo "no SimPy script at $baseline: name one in \$SIMPY_BASELINE" && return; }
  theirs=$(median taskset -c 0 python3 "$baseline" | awk '{print $1}')
  echo "SimPy: $theirs calls/s; the engine is $(ratio "$ours" "$theirs") times as fast"
}

# A shared machine's speed drifts, so the two are timed in turn and each pair gives a ratio.
baro() {
  suite usual
  pair() {
    local ours theirs accuracy
    read -r ours _ < <(median play 0 usual --adapter baro)
    read -r accuracy theirs < <(taskset -c 0 python3 scripts/baro_pandas.py "$work/usual" "$@")
    echo "$(ratio "$theirs" "$ours") times as fast as pandas ${1:-with scikit-learn}: $ours s against $theirs s," \
      "accuracy $(awk '$1 == "baro" {print $2; exit}' "$work/out") against $accuracy"
  }
  echo "baro is $(median pair)"
  echo "baro is $(median pair --by-hand)"
}

cores() {
  suite usual
  read -r one _ < <(timed 0 "$rcabench" generate --output "$work/one-core")
  read -r two _ <"$work/usual.took"
  echo "generate: $one s on one core, $two s on two: $(ratio "$one" "$two") times"
  read -r one _ < <(median play 0 usual --adapter baro,tracewalk --noise-level 0.1)
  read -r two _ < <(median play 0,1 usual --adapter baro,tracewalk --noise-level 0.1)
  echo "run: $one s on one core, $two s on two: $(ratio "$one" "$two") times"
}

# The agent answers at once, and the two runs differ only in their trials, so what a
# command costs once, such as starting Python, is left out.
overhead() {
  suite production --suite production --count 24
  cat >"$work/prompt.py" <<'PY'
from rca_benchmark import BaseAgentAdapter, DiagnosisResult
class Prompt(BaseAgentAdapter):
    def diagnose(self, observation):
        return DiagnosisResult(no_fault=True)
PY
  trials() { median play "$1" production --adapter "$work/prompt.py" --concurrency 1 "${@:2}" | cut -d' ' -f1; }
  local cores few all repeated
  for cores in 0,1 0; do
    few=$(trials $cores --limit 4) all=$(trials $cores) repeated=$(trials $cores --repeats 6)
    echo "a Python trial on a production case, on cores $cores: $(ratio "($all - $few) * 1000" 20) ms with reading the case," \
      "and $(ratio "($repeated - $all) * 1000" 120) ms for each further one"
  done
}

# A production case against a classic one, each in its suite's usual mix and on one core.
production() {
  local classic ours market
  read -r classic _ < <(timed 0 "$rcabench" generate --output "$work/classic-48" --count 48)
  read -r ours _ < <(timed 0 "$rcabench" generate --output "$work/production-33" --suite production --count 33)
  read -r market _ < <(timed 0 "$rcabench" generate --output "$work/market" --suite production --topology market --count 33)
  echo "a production case: $(ratio "$ours" 33) s, $(ratio "$ours / 33" "($classic / 48)") times a classic one"
  echo "on market: $(ratio "$market" 33) s and $(ratio "$(du -sk --apparent-size "$work/market" | cut -f1)" 33) KB"
}

parts() { go test -run '^$' -bench . -p 1 -timeout 30m ./cmd/... ./internal/{replay,server,query,draw} | grep -E '^(Benchmark|FAIL|---)'; }

scale() {
  printf '%-14s %-18s %-18s %s\n' suite 'generate (s MB)' 'run (s MB)' 'KB a case'
  row() {
    suite "$@"
    printf '%-14s %-18s %-18s %s\n' "$1" "$(cat "$work/$1.took")" "$(play 0,1 "$1" --adapter baro,tracewalk)" \
      "$(ratio "$(du -sk --apparent-size "$work/$1" | cut -f1)" "$(find "$work/$1/truth" -type f | wc -l)")"
  }
  row usual
  row 960-cases --count 960
  # A case keeps a hundred spans for each node, so these also have ten times the spans.
  row 100-services --topology random-100 --count 4 --difficulty medium
  row 1000-services --topology random-1000 --count 4 --difficulty medium
  for repeats in 10 100; do
    echo "$((96 * 5 * repeats)) trials: $(play 0,1 usual --adapter random,alert,baro,nsigma,oracle --repeats $repeats) (s MB)"
  done
}

[ $# -gt 0 ] || set -- engine baro cores overhead production parts scale
for part in "$@"; do
  echo "== $part"
  case $part in
    engine | baro | cores | overhead | production | parts | scale) $part ;;
    *) echo "unknown part $part (want engine, baro, cores, overhead, production, parts or scale)" >&2 && exit 2 ;;
  esac
done
