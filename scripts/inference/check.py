"""Checks that the server took every request of the runs in a folder, and counted its tokens."""

import json
import sys
from pathlib import Path

runs = sorted(Path(sys.argv[1]).iterdir())
assert runs, "nothing was played"
cached = 0
for run in runs:
    trial = json.loads((run / "trials.jsonl").read_text())
    usage = trial.get("usage", {})
    print(run.name, trial["status"], f"{trial['supplements']} rounds", usage)
    assert trial["status"] != "provider_error", trial["error"]
    assert usage["input_tokens"] > 500 and usage["output_tokens"] > 0
    if run.name in ("tools", "responses"):
        assert trial["supplements"] == 1, "no call of a tool was answered and sent back"
    cached += usage.get("cached_tokens", 0)
assert cached > 0, "the server's cached tokens were not counted"
