#!/usr/bin/env bash
# Runs kubectl on a case in which a pod is killed for its memory, again and again.
set -uo pipefail
rcabench=$1 run=$2
"$rcabench" generate --seed 3 --count 8 --output "$run/mixed" >/dev/null
"$rcabench" serve --dataset "$run/mixed" --case c0d760b949728 --listen 127.0.0.1:0 >"$run/mixed.env" 2>/dev/null &
trap 'kill $!' EXIT
for _ in $(seq 300); do [ -s "$run/mixed.env" ] || sleep 0.1; done
KUBECONFIG=$(sed -n 's/^KUBECONFIG=//p' "$run/mixed.env")
KUBECACHEDIR=$run/cache
# With no file of the replay's, kubectl would use the real cluster.
[ -f "$KUBECONFIG" ] || exit 1
export KUBECONFIG KUBECACHEDIR

passed=0 failed=0
# shows PATTERN ARGUMENTS... wants a line of kubectl's output to match.
shows() {
  local pattern=$1 output
  shift
  output=$(kubectl "$@" 2>&1)
  if grep -Eq -- "$pattern" <<<"$output"; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    printf 'kubectl %s: want %s, got\n%.1000s\n' "$*" "$pattern" "$output"
  fi
}

pod=tenant-jxg6-9pgc
shows "$pod +0/1 +CrashLoopBackOff +19 " get pods
shows "$pod .* host-1 " get pods -o wide -l 'app in (tenant)'
shows "$pod" get pods -A --field-selector spec.nodeName=host-1 --sort-by .metadata.name
shows '"reason": "OOMKilled"' get pod $pod -o json
shows '^260Mi$' get pod $pod -o 'jsonpath={.spec.containers[0].resources.limits.memory}'
shows 'deployment.apps/tenant +0/2' get all
shows 'MEMORY_LIMIT_MB: "260"' get configmap tenant-config -o yaml
shows 'Exit Code: +137' describe pod $pod
shows 'Warning +Restarted' describe pod $pod
shows 'NewReplicaSet: +document-npcc' describe deployment document
shows "default +$pod +200m" describe node host-1
shows 'Endpoints: +10.244' describe service document
shows '1 Running' describe statefulset document-db
shows 'GET /document' logs deployment/document --since 1m
shows '^20.*Z .*out of memory' logs $pod --previous --timestamps
shows '^basket-db-0 +34m +324Mi' top pods
shows '^host-1 +2392m' top nodes
shows 'Deployment/document +deployed version 4.32.5' events
shows "Pod/$pod" events --for pod/$pod --types Warning
shows '^2 +deployed version 4.32.5' rollout history deployment/document
shows 'document:4.32.5' rollout history deployment/document --revision 2
shows '^1 +<none>' rollout history statefulset/document-db
shows 'forbidden.* cannot delete resource "pods"' delete pod $pod
shows 'forbidden.* "pods/exec"' exec $pod -- true
shows 'forbidden.* "deployments/scale"' scale deployment tenant --replicas 3
shows 'forbidden.* cannot patch' rollout undo deployment/document
shows 'forbidden.* cannot list resource "secrets"' get secrets
echo "kubectl: $passed passed, $failed failed"
[ $failed = 0 ]
