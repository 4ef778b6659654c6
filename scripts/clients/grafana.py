"""Calls the tools of Grafana's MCP server on the case at GRAFANA_URL."""

import asyncio
import json
import os
import re
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

TOOLS = "search,datasource,prometheus,loki,alerting,tempo,annotations"
PROMETHEUS, LOKI, TEMPO = ({"datasourceUid": uid} for uid in ("prometheus", "loki", "tempo"))
LOGS = '{service_name=~".+", container=~".+"}'
RANGE = {"startTime": "now-5m", "endTime": "now", "stepSeconds": 60}

# Each has a tool, its arguments, and a pattern that only data would match.
CHECKS: list[tuple[str, dict[str, Any], str]] = [
    ("list_datasources", {}, "Tempo"),
    ("get_datasource", {"uid": "loki"}, "Loki"),
    ("check_datasources_health", {}, "OK"),
    ("list_prometheus_metric_names", PROMETHEUS | {"regex": "redis.*"}, "redis_"),
    ("list_prometheus_metric_metadata", PROMETHEUS | {"metric": "pg_up"}, "gauge"),
    ("list_prometheus_label_names", PROMETHEUS, "namespace"),
    ("list_prometheus_label_values", PROMETHEUS | {"labelName": "pod"}, '-0"'),
    (
        "query_prometheus",
        PROMETHEUS | {"expr": "kube_pod_info", "queryType": "instant", "endTime": "now"},
        "created_by_kind",
    ),
    ("query_prometheus", PROMETHEUS | RANGE | {"expr": "pg_up"}, "postgres-exporter"),
    (
        "query_prometheus_histogram",
        PROMETHEUS | RANGE | {"metric": "http_server_request_duration_seconds", "percentile": 95},
        r'"\d+\.\d+"',
    ),
    ("list_loki_label_names", LOKI, "service_name"),
    ("list_loki_label_values", LOKI | {"labelName": "detected_level"}, "error"),
    ("query_loki_logs", LOKI | {"logql": LOGS + ' | detected_level="error"'}, r'"line":"[^"]'),
    (
        "query_loki_logs",
        LOKI | {"logql": f"sum by (pod) (count_over_time({LOGS}[5m]))", "queryType": "instant"},
        r'"pod":"\w',
    ),
    ("query_loki_stats", LOKI | {"logql": LOGS}, r'"entries":[1-9]'),
    ("analyze_loki_labels", LOKI, "service_name"),
    ("list_tempo_attribute_names", TEMPO, "k8s.pod.name"),
    ("list_tempo_attribute_values", TEMPO | {"name": "resource.k8s.node.name"}, "host-"),
    ("query_tempo_metrics", TEMPO | {"query": "{} | rate() by (name)"}, "GET /"),
    ("search_tempo_traces", TEMPO | {"query": "{ status = error }"}, r"traceID\W+(\w+)"),
    ("get_tempo_trace", TEMPO, "STATUS_CODE_ERROR"),
    ("get_annotations", {}, "service:"),
    ("get_annotation_tags", {}, "service:"),
    ("alerting_rules_read", {"operation": "list", "datasource_uid": "prometheus"}, "severity"),
]


async def main() -> None:
    flags = ["--usage-stats", "disabled", "--disable-write", "--enabled-tools", TOOLS]
    url = os.environ.get("GRAFANA_URL", "")
    if not re.fullmatch(r"http://127\.0\.0\.1:\d+/grafana", url):
        raise SystemExit("want the GRAFANA_URL of a replay: mcp-grafana would use localhost:3000")
    server = StdioServerParameters(command="mcp-grafana", args=flags, env={"GRAFANA_URL": url})
    failures, trace = 0, ""
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        for tool, arguments, pattern in CHECKS:
            more = {"trace_id": trace} if tool == "get_tempo_trace" else {}
            result = (await session.call_tool(tool, arguments | more)).model_dump(by_alias=True)
            text = "".join(part.get("text", "") for part in result["content"])
            found = re.search(pattern, text)
            if result["isError"] or not found:
                failures += 1
                print(f"{tool} {json.dumps(arguments)}: want {pattern}, got {text[:500]}")
            elif found.groups():
                trace = found[1]
    print(f"mcp-grafana: {len(CHECKS) - failures} passed, {failures} failed")
    raise SystemExit(failures > 0)


asyncio.run(main())
