"""Counts the PromQL queries that give moving data on some case of the datasets.

    python3 coverage.py RCABENCH PANELS RULES DATASET...

PANELS and RULES have one query to a line. A panel moves if one of its series ends
a quarter higher or lower than it began. A rule moves if it begins or ceases to fire.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import urlopen

Result = list[list[float]]
STEP, WINDOW, ENDS = 60, 30 * 60, 3


def replays(rcabench: str, datasets: list[str]) -> Iterator[str]:
    for dataset in datasets:
        for case in sorted(Path(dataset, "cases").iterdir()):
            command = [rcabench, "serve", "--dataset", dataset, "--case", case.name]
            command += ["--listen", "127.0.0.1:0"]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            ) as server:
                assert server.stdout
                try:
                    name, _, url = server.stdout.readline().strip().partition("=")
                    if name != "PROMETHEUS_URL" or not url:
                        raise SystemExit(f"case {case.name} was not served")
                    yield url
                finally:
                    server.terminate()


def ask(url: str, query: str) -> Result:
    now = int(time.time())
    form = urlencode({"query": query, "start": now - WINDOW, "end": now, "step": STEP})
    with urlopen(f"{url}/api/v1/query_range", form.encode()) as reply:
        found = json.load(reply)["data"]["result"]
    return [[float(value) for _, value in series["values"]] for series in found]


def panel_moves(result: Result) -> bool:
    ends = [sorted([median(v[:ENDS]), median(v[-ENDS:])]) for v in result if len(v) >= 2 * ENDS]
    return any(high > 1.25 * low >= 0 for low, high in ends)


def rule_moves(result: Result, steps: int) -> bool:
    # A rate has no point at the first step or two.
    return any(len(values) < steps - 2 for values in result)


def main(rcabench: str, panel_file: str, rule_file: str, *datasets: str) -> None:
    panels, rules = (Path(file).read_text().splitlines() for file in (panel_file, rule_file))
    answered: set[str] = set()
    moved: set[str] = set()
    for url in replays(rcabench, list(datasets)):
        steps = len(ask(url, "count(up)")[0])
        for query in set(panels + rules) - moved:
            if result := ask(url, query):
                answered.add(query)
            if rule_moves(result, steps) if query in rules else panel_moves(result):
                moved.add(query)
    for query in dict.fromkeys(panels + rules):
        if query not in moved:
            print("constant:" if query in answered else "empty:", query)
    for name, queries in (("panels", panels), ("rules", rules)):
        data, moving = (sum(query in some for query in queries) for some in (answered, moved))
        print(f"Of {len(queries)} {name}, {data} gave data and {moving} moved.")


main(*sys.argv[1:])
