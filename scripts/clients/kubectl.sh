#!/usr/bin/env bash
# Runs kubectl on the replay of KUBECONFIG: kubectl.sh any_case|crash_loop
set -uo pipefail
: "${KUBECONFIG:?want the file of a replay}"
grep -q 'current-context: replay' "$KUBECONFIG" || exit 1

# Unlike the variable, the flag never gives way to localhost:8080 if its file goes.
kubectl() { command kubectl --kubeconfig "$KUBECONFIG" --namespace "$namespace" "$@"; }

namespace=default passed=0 failed=0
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

any_case() {
  local pod app
  read -r namespace pod app < <(kubectl get pods -A -o json | jq -r '
    first(.items[] | select(.status.containerStatuses[0].ready and .metadata.ownerReferences[0].kind == "ReplicaSet"))
    | .metadata | "\(.namespace) \(.name) \(.labels.app)"')
  shows "^${pod:?} +1/1 +Running .* 10\.244" get pods -o wide -l "app=$app"
  shows "^$namespace +deployment.apps/$app " get all -A
  shows "Controlled By: +ReplicaSet/$app-" describe pod "$pod"
  shows "NewReplicaSet: +$app-" describe deployment "$app"
  shows "^Name: +$app\$" describe service "$app"
  shows "^ +$namespace +$pod " describe nodes
  shows "^1 +<none>" rollout history "deployment/$app"
  shows "^$namespace +$pod +[0-9]+m +[0-9]+Mi" top pods -A
  shows '^20[0-9-]+T[0-9:.]+Z .' logs -l app --timestamps --tail 1
  shows ' (Normal|Warning) ' events -A
  shows 'forbidden.* cannot delete resource "pods"' delete pod "$pod"
  shows 'forbidden.* "pods/exec"' exec "$pod" -- true
  shows 'forbidden.* "deployments/scale"' scale deployment "$app" --replicas 3
  shows 'forbidden.* cannot patch' rollout restart "deployment/$app"
  shows 'forbidden.* cannot list resource "secrets"' get secrets
}

# In this classic case a pod is killed for its memory, again and again.
crash_loop() {
  local pod=tenant-jxg6-9pgc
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
  shows 'forbidden.* cannot patch' rollout undo deployment/document
}

"${1:?want any_case or crash_loop}"
echo "kubectl: $passed passed, $failed failed"
[ $failed = 0 ] && [ $passed -gt 0 ]
