#!/usr/bin/env bash
# Runs the llm agent against llama.cpp's server with the smallest chat model, on one case,
# under each strategy and API. The model is far too small to be right: this tests the wire.
#   scripts/inference/run.sh RCABENCH WORK_FOLDER
set -euo pipefail
here=$(realpath "$(dirname "$0")") rcabench=$(realpath "$1") work=$(realpath "$2")
cd "$work" # away from any eval_config.yaml
cache="${XDG_CACHE_HOME:-$HOME/.cache}/rcabench-ci/inference"
if [ ! -e "$cache/model.gguf" ]; then
  rm -rf "$cache"
  micromamba create --yes --quiet --prefix "$cache" --channel conda-forge 'llama.cpp=*=cpu*' python=3.12 gguf safetensors huggingface_hub
  "$cache/bin/python" "$here/to_gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$work/whole.gguf"
  "$cache/bin/llama-quantize" "$work/whole.gguf" "$work/model.gguf" Q8_0 1 >/dev/null 2>&1
  mv "$work/model.gguf" "$cache"
fi

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
endpoint=http://127.0.0.1:$port/v1
"$cache/bin/llama-server" --model "$cache/model.gguf" --chat-template-file "$here/tools.jinja" --jinja \
  --host 127.0.0.1 --port "$port" --ctx-size 4096 --parallel 1 --threads "${THREADS:-1}" >"$work/server.log" 2>&1 &
trap 'kill -KILL $!' EXIT # asked politely, it first finishes its prompt
curl --silent --fail --retry 60 --retry-all-errors --retry-delay 2 --noproxy '*' --output /dev/null "$endpoint/health"

# play NAME FLAG... keeps its results under that name.
play() {
  "$rcabench" run --output "$work/played/$1" --adapter llm --model small --api-endpoint "$endpoint" \
    --scenario cache_crash --count 1 --max-rounds 1 --timeout 1h --option request_timeout=1800 \
    --option temperature=0 --option max_tokens=96 "${@:2}" >/dev/null
}
must_call='extra_body={"tool_choice": "required"}'
play prompting --strategy prompting
play react --strategy react
play tools --strategy tools --option "$must_call"
play responses --strategy tools --option "$must_call" --api-endpoint "$endpoint/responses"
python3 "$here/check.py" "$work/played"
