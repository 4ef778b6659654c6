#!/usr/bin/env bash
# Drives the replay with clients that are not ours, unmodified:
#   scripts/clients/run.sh RCABENCH WORK [kubectl] [grafana] [holmes] [servers]
# WORK keeps what is installed. Every server is on loopback.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
rcabench=$1 work=$2
shift 2
[ $# -gt 0 ] || set -- kubectl grafana holmes servers
[ -d "$work/conda" ] || micromamba create --yes --quiet --prefix "$work/conda" --channel conda-forge kubernetes-client jq jaeger-all-in-one
if [ ! -d "$work/venv" ]; then
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet holmesgpt mcp-grafana
fi
if [ ! -d "$work/debian" ]; then
  # Installing the package would start a server, so it is only unpacked.
  (cd "$work" && apt-get download -qq prometheus-alertmanager && dpkg-deb -x prometheus-alertmanager_*.deb debian)
fi
PATH=$work/venv/bin:$work/conda/bin:$work/debian/usr/bin:$PATH
run=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$run"' EXIT

# await FILE waits for a server to say where it is.
await() {
  for _ in $(seq 300); do [ -s "$1" ] && return || sleep 0.1; done
  return 1
}

# In this case a release of web_server leaks memory.
"$rcabench" generate --scenario web_server_memory_leak_restart --output "$run/leak" >/dev/null
"$rcabench" serve --dataset "$run/leak" --case "$(ls "$run/leak/cases")" --listen 127.0.0.1:0 >"$run/env" 2>/dev/null &
await "$run/env"
set -a
# shellcheck source=/dev/null
source "$run/env"
set +a

check_kubectl() { "$here/kubectl.sh" "$rcabench" "$run"; }

check_grafana() { python3 "$here/grafana.py" 2> >(grep -v level=INFO >&2); }

check_servers() { python3 "$here/servers.py"; }

check_holmes() {
  local example=$here/../../examples/holmes
  python3 "$example/scripted_model.py" 0 >"$run/model" 2>/dev/null &
  await "$run/model"
  MODEL=openai/scripted OPENAI_API_KEY=none OPENAI_API_BASE=$(cat "$run/model") \
    "$rcabench" run --topology shop --count 4 --adapter "cli:$example/ask.sh" --name holmes --max-rounds unlimited --output "$run/holmes"
  # The scripted model answers only if every tool did.
  [ "$(grep -c '"status":"answered"' "$run/holmes/trials.jsonl")" = 4 ] || { jq -r .stderr "$run/holmes/trials.jsonl" | tail -n 40 && false; }
}

for client in "$@"; do "check_$client"; done
