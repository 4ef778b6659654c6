#!/usr/bin/env bash
# Remakes the manual's pictures: docs/solved.svg from a run of the repository's
# eval_config.yaml, and docs/console.png, which needs chromium and pngquant.
# An argument, scores or console, makes only that one.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/" ./cmd/rcabench

scores() {
  "$work/rcabench" run --output "$work/results"
  "$work/rcabench" report --input "$work/results" --plots "$work/plots" >/dev/null
  cp "$work/plots/solved.svg" docs/solved.svg
}

console() {
  "$work/rcabench" generate --output "$work/data" --suite production --topology market \
    --difficulty hard --fault-kind fail_fast_too_soon --count 1 --seed 2
  local url id sandbox=()
  id=$(ls "$work/data/cases")
  # The server ends when this script does, which closes its input.
  coproc server { "$work/rcabench" serve --dataset "$work/data" --listen 127.0.0.1:0 --until-eof; }
  read -r url <&"${server[0]}"
  if [ "$EUID" = 0 ]; then sandbox=(--no-sandbox); fi
  chromium --headless "${sandbox[@]}" --user-data-dir="$work/profile" --hide-scrollbars \
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --log-level=3 \
    --window-size=1440,1150 --screenshot="$work/console.png" "${url:?}/cases/$id?truth=1"
  pngquant --force --nofs --strip --output docs/console.png 128 "$work/console.png"
}

case ${1:-all} in
  scores) scores ;;
  console) console ;;
  all) scores; console ;;
  *) echo "unknown picture $1 (want scores or console)" >&2; exit 2 ;;
esac
