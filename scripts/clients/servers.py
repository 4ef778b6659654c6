"""Loads the replayed case into a real Jaeger and Alertmanager, and compares their replies."""

import base64
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

OURS = os.environ["JAEGER_URL"]
if not re.fullmatch(r"http://127\.0\.0\.1:\d+", OURS):
    raise SystemExit("want the JAEGER_URL of a replay")
results: list[bool] = []


def fetch(url: str, body: Any = None, **parameters: Any) -> Any:
    data = None if body is None else json.dumps(body).encode()
    address = f"{url}?{urlencode(parameters)}"
    try:
        with urlopen(Request(address, data, {"Content-Type": "application/json"})) as reply:
            return json.loads(reply.read() or "null")
    except HTTPError as error:
        return {"status": error.code}


def free_address() -> str:
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{s.getsockname()[1]}"


@contextmanager
def running(command: list[str], probe: str) -> Iterator[None]:
    # Jaeger would otherwise trace itself, and send that to the default port.
    env = os.environ | {"JAEGER_DISABLED": "true"}
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                time.sleep(0.1)
                if process.poll() is not None:
                    break
                with suppress(URLError):
                    fetch(probe)
                    break
            if process.poll() is not None:
                raise SystemExit(f"{command[0]} did not start")
            yield
        finally:
            process.terminate()


def compare(what: str, ours: Any, theirs: Any) -> None:
    results.append(ours == theirs and bool(ours))
    if not results[-1]:
        print(f"{what}:\n  ours   {ours!s:.900}\n  theirs {theirs!s:.900}")


def as_zipkin(batches: list[Any]) -> Iterator[dict[str, Any]]:
    """Reads our Tempo's form, so that nothing of our Jaeger's reaches the real one."""
    for batch in batches:
        resource = {a["key"]: a["value"]["stringValue"] for a in batch["resource"]["attributes"]}
        for span in batch["scopeSpans"][0]["spans"]:
            start, end = int(span["startTimeUnixNano"]), int(span["endTimeUnixNano"])
            ids = {"traceId": "traceId", "id": "spanId", "parentId": "parentSpanId"}
            kind = span["kind"].removeprefix("SPAN_KIND_")
            tags = {"error": "true"} if "ERROR" in span["status"]["code"] else {}
            if kind in ("PRODUCER", "CONSUMER"):
                # Jaeger's receiver reads only CLIENT and SERVER from Zipkin's own field.
                tags["span.kind"] = kind.lower()
            yield {
                key: base64.b64decode(span[own]).hex() for key, own in ids.items() if own in span
            } | {
                "name": span["name"],
                "kind": kind,
                "timestamp": start // 1000,
                "duration": (end - start) // 1000,
                "localEndpoint": {"serviceName": resource["service.name"]},
                "tags": tags,
            }


def spans(reply: Any) -> list[Any]:
    """Keeps what both servers were told of each span, and the names of all its fields."""
    return sorted(
        (
            [span[key] for key in ("traceID", "spanID", "operationName", "startTime", "duration")],
            [sorted(reference.items()) for reference in span["references"]],
            trace["processes"][span["processID"]]["serviceName"],
            sorted(str(tag) for tag in span["tags"] if tag["key"] in ("error", "span.kind")),
            sorted(span.keys() - {"flags"}) + sorted(trace) + sorted(reply),
        )
        for trace in reply["data"]
        for span in trace["spans"]
    )


def jaeger() -> None:
    query, zipkin, collector = free_address(), free_address(), free_address()
    command = ["jaeger-all-in-one", "--collector.queue-size=100000"]
    command += [f"--query.http-server.host-port={query}", f"--collector.zipkin.host-port={zipkin}"]
    command += [
        f"--{end}.host-port={collector}" for end in ("collector.grpc-server", "reporter.grpc")
    ]
    others = """admin.http query.grpc-server collector.http-server http-server
        processor.jaeger-binary.server processor.jaeger-compact.server
        processor.zipkin-compact.server"""
    for name in others.split():
        flag = f"{name}-host-port" if name.startswith("processor") else f"{name}.host-port"
        command.append(f"--{flag}={free_address()}")
    theirs, tempo = f"http://{query}", f"{OURS}/tempo"
    with running(command, f"{theirs}/api/services"):
        traces = fetch(f"{tempo}/api/search", limit=100_000)["traces"]
        ids = [t["traceID"] for t in traces]
        service, operation = Counter(
            (t["rootServiceName"], t["rootTraceName"])
            for t in traces
            if t["serviceStats"].get(t["rootServiceName"], {}).get("errorCount")
        ).most_common(1)[0][0]
        for trace in ids:
            batches = fetch(f"{tempo}/api/traces/{trace}")["batches"]
            fetch(f"http://{zipkin}/api/v2/spans", list(as_zipkin(batches)))
        time.sleep(3)

        def both(path: str, **parameters: Any) -> list[Any]:
            return [fetch(f"{base}/api/{path}", **parameters) for base in (OURS, theirs)]

        compare("no such trace", *both("traces/abc"))
        compare("no service", *both("traces"))
        for path in ("services", f"services/{service}/operations", "operations"):
            lists = both(path, service=service)
            compare(path, *(reply | {"data": sorted(map(str, reply["data"]))} for reply in lists))
        compare("one trace", *map(spans, both(f"traces/{ids[0]}")))
        # All the traces of a busy gateway are more than one reply may hold.
        starts = [str(int(t["startTimeUnixNano"]) // 1000) for t in traces[:1000]]
        conditions: list[dict[str, str]] = [
            {},
            {"operation": operation},
            {"tags": '{"error":"true"}'},
            {"minDuration": "20ms", "maxDuration": "2s"},
            {"start": starts[len(starts) // 4]},
        ]
        for condition in conditions:
            search = {"service": service, "limit": 100_000, "start": starts[-1]} | condition
            found = both("traces", **search)
            compare(f"search {condition}", *map(spans, found))


def alertmanager() -> None:
    address = free_address()
    theirs = f"http://{address}/api/v2/alerts"
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.yaml")
        config.write_text("route: {receiver: on-call}\nreceivers: [{name: on-call}]\n")
        command = ["prometheus-alertmanager", f"--config.file={config}", f"--storage.path={folder}"]
        command += [f"--web.listen-address={address}", "--cluster.listen-address="]
        with running(command, theirs):
            firing = fetch(f"{OURS}/api/v1/alerts")["data"]["alerts"]
            fetch(theirs, [alert | {"startsAt": alert["activeAt"]} for alert in firing])
            time.sleep(1)

            def essentials(alerts: Any) -> Any:
                if isinstance(alerts, dict):
                    return alerts
                return {
                    a["fingerprint"]: (
                        [a["labels"], a["annotations"], a["receivers"], a["startsAt"][:19]],
                        # Version 0.28 added mutedBy.
                        {key: value for key, value in a["status"].items() if key != "mutedBy"},
                        sorted(a),
                    )
                    for a in alerts
                }

            for text in ('severity=~".+"', "severity=critical", 'service!="x"', "=bad"):
                replies = (fetch(url, filter=text) for url in (f"{OURS}/api/v2/alerts", theirs))
                compare(f"alerts {text}", *map(essentials, replies))


jaeger()
alertmanager()
print(f"servers: {sum(results)} passed, {results.count(False)} failed")
raise SystemExit(not all(results))
