#!/usr/bin/env bash
# Drives the replay of both suites with clients that are not ours, unmodified:
#   scripts/clients/run.sh RCABENCH WORK [kubectl] [grafana] [holmes] [servers]
# WORK keeps what is installed and generated. Every server is on loopback.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
rcabench=$(realpath "${1:?want the program}")
work=$(realpath "${2:?want a folder}")
shift 2
[ $# -gt 0 ] || set -- kubectl grafana holmes servers
[ -d "$work/conda" ] || micromamba create --yes --quiet --prefix "$work/conda" --channel conda-forge kubernetes-client jq jaeger-all-in-one
if [ ! -d "$work/venv" ]; then
  python3 -m venv "$work/venv"
  # Another version of Holmes may turn on toolsets that holmes.yaml does not know.
  "$work/venv/bin/pip" install --quiet holmesgpt==0.45.0 mcp-grafana==2.1.1
fi
if [ ! -d "$work/debian" ]; then
  # Installing the package would start a server, so it is only unpacked.
  (cd "$work" && apt-get download -qq prometheus-alertmanager && dpkg-deb -x prometheus-alertmanager_*.deb debian)
fi
PATH=$work/venv/bin:$work/conda/bin:$work/debian/usr/bin:$PATH
run=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$run"' EXIT
cd "$run" # away from the checkout's configuration

# await FILE waits for a server to say where it is.
await() {
  for _ in $(seq 600); do [ -s "$1" ] && return || sleep 0.1; done
  echo "no server wrote its address to $1" >&2
  exit 1
}

generate() { [ -d "$work/$1" ] || "$rcabench" generate --output "$work/$1" "${@:2}" >/dev/null; }

# serve DATASET [CASE] exports the variables of a new replay, by default of the first case.
serve() {
  local cases=("$work/$1"/cases/*) variables
  variables=$(mktemp -p "$run")
  "$rcabench" serve --dataset "$work/$1" --case "${2:-${cases[0]##*/}}" --listen 127.0.0.1:0 >"$variables" 2>/dev/null &
  await "$variables"
  # A client whose variable is empty would go to its default address, or to the user's own.
  for name in JAEGER_URL TEMPO_URL GRAFANA_URL LOKI_URL KUBECONFIG KUBECACHEDIR; do
    value=$(sed -n "s/^$name=//p" "$variables")
    export "$name=${value:?the replay gave no $name}"
  done
}

generate classic --seed 3 --count 8
generate production --suite production --count 2
crash_loop=c0d760b949728

on_both() {
  serve classic $crash_loop
  "$@"
  serve production
  "$@"
}

check_kubectl() {
  on_both "$here/kubectl.sh" any_case
  serve classic $crash_loop
  "$here/kubectl.sh" crash_loop
}

check_grafana() { on_both python3 "$here/grafana.py" 2> >(grep -v level=INFO >&2); }

check_servers() { on_both python3 "$here/servers.py"; }

check_holmes() {
  local example=$here/../../examples/holmes
  generate shop --topology shop --count 2
  for suite in shop production; do
    python3 "$example/scripted_model.py" "$rcabench" run --dataset "$work/$suite" \
      --adapter "cli:$example/ask.sh" --name scripted --max-rounds unlimited --timeout 30m --output "$run/$suite"
    # The scripted model answers only if every tool did.
    jq -rs 'map(select(.status != "answered").stderr) | if . == [] then "holmes: all answered" else .[0][-4000:] | halt_error end' "$run/$suite/trials.jsonl"
  done
}

for client in "$@"; do "check_$client"; done
