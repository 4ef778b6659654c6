"""A stand-in for a model, to try HolmesGPT on the replay without a key.

It calls each of Holmes's tools, and blames the deepest service that got worse. If a
tool fails or is left untried, it gives no answer. Its score is not that of any model.

    python3 scripted_model.py COMMAND...

runs the command with the variables that lead Holmes to this stand-in.
"""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Calls = dict[str, tuple[str, dict[str, Any]]]
Replies = dict[str, str]

TOTAL = "sum by (client, server) (rate(traces_service_graph_request_total[2m]))"
FAILED = "sum by (client, server) (rate(traces_service_graph_request_failed_total[2m]))"
P95 = (
    "histogram_quantile(0.95, sum by (client, server, le) "
    "(rate(traces_service_graph_request_client_seconds_bucket[2m]%s)))"
)
WORSE = f"{FAILED} / {TOTAL} > 0.05 or {P95 % ''} > 2 * {P95 % ' offset 9m'} + 0.02"


def survey() -> Calls:
    cpu = "sum(rate(container_cpu_usage_seconds_total[2m]))"
    return {
        "worse": ("execute_prometheus_instant_query", {"query": WORSE, "description": "Bad calls"}),
        "cpu": (
            "execute_prometheus_range_query",
            {"query": cpu, "description": "CPU", "output_type": "Plain", "start": "-600"},
        ),
        "rules": ("list_prometheus_rules", {}),
        "names": ("get_metric_names", {"match": '{__name__=~"kube_pod.*"}'}),
        "values": ("get_label_values", {"label": "pod", "match": "kube_pod_info"}),
        "labels": ("get_all_labels", {"match": "kube_pod_info"}),
        "series": ("get_series", {"match": "kube_deployment_spec_replicas"}),
        "metadata": ("get_metric_metadata", {"metric": "container_memory_rss"}),
        "count": ("kubernetes_count", {"kind": "pods", "jq_expr": ".items[] | .metadata.name"}),
        "table": (
            "kubernetes_tabular_query",
            {"kind": "deployments", "columns": "NAME:.metadata.name,READY:.status.readyReplicas"},
        ),
        "pods": (
            "kubernetes_jq_query",
            {
                "kind": "pods",
                "jq_expr": '.items[].metadata | "pod=\\(.labels.app)/\\(.namespace)/\\(.name)"',
            },
        ),
        "top": ("kubectl_top_pods", {}),
        "hosts": ("kubectl_top_nodes", {}),
        "tags": ("tempo_search_tag_names", {}),
        "services": ("tempo_search_tag_values", {"tag": "resource.service.name"}),
        "traces": ("tempo_search_traces_by_query", {"q": "{ kind = server }", "limit": 1}),
        "rate": ("tempo_query_metrics_instant", {"q": "{} | rate()"}),
        "rates": ("tempo_query_metrics_range", {"q": "{} | rate()", "step": "1m"}),
    }


def suspect(replies: Replies) -> str:
    """Returns the callee of a bad call that makes no bad calls itself."""
    calls = re.findall(r'"client": ?"([^"]+)", ?"server": ?"([^"]+)"', replies["worse"])
    callers = {client for client, _ in calls}
    deepest = [server for _, server in calls if server not in callers]
    return max(deepest, key=deepest.count, default="")


def inspect(replies: Replies) -> Calls:
    pods = re.findall(r"pod=([\w-]+)/([\w-]+)/([\w-]+)", replies["pods"])
    node, namespace, pod = next((p for p in pods if p[0] == suspect(replies)), pods[0])
    trace = re.findall(r"traceID\W+(\w+)", replies["traces"])[0]
    return {
        "pod_logs": ("fetch_pod_logs", {"pod_name": pod, "namespace": namespace, "limit": 5}),
        "loki": ("grafana_loki_query", {"query": f'{{service_name="{node}"}}', "limit": 5}),
        "trace": ("tempo_query_trace_by_id", {"trace_id": trace}),
        "tagged": ("tempo_search_traces_by_tags", {"tags": f"service.name={node}", "limit": 1}),
        "compare": (
            "tempo_fetch_traces_comparative_sample",
            {"base_query": "kind = server", "sample_count": 1},
        ),
    }


def problems(offered: set[str], calls: Calls, replies: Replies) -> Iterator[str]:
    for tool in sorted(offered - {tool for tool, _ in calls.values()} - {"TodoWrite"}):
        yield f"{tool} was not tried"
    for key, (tool, _) in calls.items():
        if tool not in offered or re.search("Tool execution failed|Failed to", replies[key][:400]):
            yield f"{tool} failed: {replies[key][:600]}"


def respond(request: dict[str, Any]) -> dict[str, Any]:
    replies = {
        m["tool_call_id"]: m["content"].replace('\\"', '"')
        for m in request["messages"]
        if m["role"] == "tool"
    }
    offered = {tool["function"]["name"] for tool in request.get("tools", [])}
    calls = survey()
    if replies:
        calls |= inspect(replies)
    if next_calls := [
        {"id": key, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        for key, (tool, args) in calls.items()
        if key not in replies
    ]:
        return {"role": "assistant", "content": None, "tool_calls": next_calls}
    if found := list(problems(offered, calls, replies)):
        return {"role": "assistant", "content": "\n".join(found)}
    node = suspect(replies)
    answer = {"root_cause_node": node} if node else {"no_fault": True}
    return {"role": "assistant", "content": json.dumps(answer)}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reason = "tool_calls" if "tool_calls" in message else "stop"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        body = json.dumps({"id": "scripted", "model": "scripted", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Keeps each request out of the command's output."""


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    model = {"MODEL": "openai/scripted", "OPENAI_API_KEY": "none"}
    model |= {"OPENAI_API_BASE": url, "OPENAI_BASE_URL": url}
    sys.exit(subprocess.call(sys.argv[1:], env=os.environ | model))
