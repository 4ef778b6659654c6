#!/usr/bin/env bash
# The checks that are too slow for CI. Name some to run only those:
#   scripts/slow.sh [statistics] [processors] [cross] [race] [fuzz] [clients] [inference] [training] [capture]
set -euo pipefail
cd "$(dirname "$0")/.."
export CI=true
# shellcheck source=.ci/tools
source .ci/tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

statistics() {
  go test -tags slow -run '^TestSlow' -timeout 60m -p 1 -v ./... | grep -Ev '^ *(=== |--- PASS: .*/|\?|testing: warning|PASS$)|no tests to run'
}

# One seed must give the same cases on amd64 and arm64.
processors() {
  debian qemu-aarch64 qemu-user
  for arch in amd64 arm64; do
    GOOS=linux GOARCH=$arch go build -o "$work/$arch" ./cmd/rcabench
    local emulator=
    [ "$arch" = "$(go env GOHOSTARCH)" ] || emulator=qemu-$([ $arch = arm64 ] && echo aarch64 || echo x86_64)
    $emulator "$work/$arch" generate --output "$work/$arch-cases/mixed" --count 24 --seed 3
    $emulator "$work/$arch" generate --output "$work/$arch-cases/noisy" --scenario 'load_*' --noise-level 0.3 --missing-data-ratio 0.2
    $emulator "$work/$arch" generate --output "$work/$arch-cases/production" --suite production --topology market --count 6 --noise-level 0.1
    (cd "$work/$arch-cases" && grep -h '"digest"' ./*/dataset.json && cat ./*/truth/*) >"$work/$arch.txt"
  done
  diff "$work/amd64.txt" "$work/arm64.txt"
  echo "$(grep -c '"digest"' "$work/amd64.txt") cases have the same digest and truth on both"
}

cross() { scripts/release.sh "$work/dist" && scripts/check-release.sh "$work/dist"; }

race() { go test -race -timeout 60m ./...; }

fuzz() {
  grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do
    echo "$(dirname "$file") $name"
    go test -run '^$' -fuzz "^$name\$" -fuzztime "${FUZZTIME:-15s}" "$(dirname "$file")" | tail -n 20 | grep -v '^fuzz: '
  done
}

# CLIENTS may name a folder that keeps them between runs.
clients() { go build -o "$work/rcabench" ./cmd/rcabench && scripts/clients/run.sh "$work/rcabench" "${CLIENTS:-$work}"; }

inference() { go build -o "$work/rcabench" ./cmd/rcabench && scripts/inference/run.sh "$work/rcabench" "$work"; }

training() {
  go build -o "$work/rcabench" ./cmd/rcabench
  python3 -m venv "$work/clients"
  "$work/clients/bin/pip" install --quiet openenv-core inspect_ai
  "$work/rcabench" generate --output "$work/two" --count 2
  PYTHONPATH=python RCABENCH_BIN=$work/rcabench "$work/clients/bin/python" -B scripts/testdata/training_clients.py "$work/two"
}

# Debian's Alertmanager is unpacked, since installing it can start a server. It reads its templates from /usr/share.
capture() {
  local templates=usr/share/prometheus/alertmanager sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  micromamba create --yes --quiet --prefix "$work/servers" --channel conda-forge jaeger-all-in-one kubernetes-client
  (cd "$work" && apt-get download -qq prometheus-alertmanager && dpkg-deb -x ./prometheus-alertmanager*.deb .)
  [ -f "/$templates/default.tmpl" ] || $sudo install -D -m 644 -t "/$templates" "$work/$templates"/*.tmpl
  PATH=$work/servers/bin:$work/usr/bin:$PATH go test -tags slow -run '^TestCapture[A-Z]' -count 1 -timeout 60m -v ./cmd/rcabench
}

[ $# -gt 0 ] || set -- statistics processors cross race fuzz clients inference training capture
for check in "$@"; do
  echo "== $check"
  case $check in
    statistics | processors | cross | race | fuzz | clients | inference | training | capture) $check ;;
    *) echo "unknown check $check (want statistics, processors, cross, race, fuzz, clients, inference, training or capture)" >&2 && exit 2 ;;
  esac
done
