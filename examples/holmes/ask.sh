#!/bin/sh
# Puts one trial to HolmesGPT:
#   rcabench run --adapter cli:examples/holmes/ask.sh --max-rounds unlimited
# MODEL names the model, as it does for Holmes itself.
set -eu
# Without these, Holmes and kubectl would look for your real systems.
why="run this through rcabench run --adapter cli:$0"
: "${RCABENCH_TASK:?$why}" "${PROMETHEUS_URL:?$why}" "${GRAFANA_URL:?$why}" "${TEMPO_URL:?$why}" "${KUBECONFIG:?$why}"
grep -q 'current-context: replay' "$KUBECONFIG"
unset KUBERNETES_SERVICE_HOST
: "${MODEL:?name a model, or run rcabench under scripted_model.py}"
[ "$MODEL" != openai/scripted ] || : "${OPENAI_API_BASE:?run rcabench under scripted_model.py}"

# Holmes caches which toolsets work, and the replay's must not replace your own.
HOLMES_CONFIGPATH_DIR=$(mktemp -d)
trap 'rm -rf "$HOLMES_CONFIGPATH_DIR"' EXIT
export HOLMES_CONFIGPATH_DIR LITELLM_LOCAL_MODEL_COST_MAP=True

# What Holmes prints is wrapped for a terminal, so the answer is taken from its JSON.
holmes ask "$RCABENCH_TASK" --config "$(dirname "$0")/holmes.yaml" --no-interactive --no-echo \
  --json-output-file "$HOLMES_CONFIGPATH_DIR/result.json" >&2 </dev/null
cat "$HOLMES_CONFIGPATH_DIR/result.json"
