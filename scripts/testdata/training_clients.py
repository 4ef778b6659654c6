"""Drives the training environments with the real clients of OpenEnv and inspect_ai."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from openenv.core import GenericEnvClient

from srezero._server import own_server

# The folder holds the first two cases of the default suite.
truths = [json.loads(file.read_text()) for file in Path(sys.argv[1]).glob("truth/*.json")]
causes = [truth["root_causes"][0]["node"] for truth in truths if truth["root_causes"]]
assert causes

server = own_server()
with GenericEnvClient(server.url.replace("//", f"//agent:{server.token}@")).sync() as client:
    rewards = []
    for seed in range(2):
        first = client.reset(split="test", seed=seed)
        assert "## Page" in first.observation["text"] and not first.done
        assert client.step({"action": "events"}).observation["steps_left"] == 9
        last = client.step({"root_cause_node": causes[0]})
        assert last.done and client.state()["scores"]["accuracy"] == last.reward
        rewards.append(last.reward)
    assert 1 in rewards, rewards
    client.reset(mode="remediate", topology="mini")
    assert client.step({"action_type": "escalate"}).done
    try:
        client.reset(splt="test")
    except RuntimeError as error:
        assert "VALIDATION_ERROR" in str(error)
    else:
        raise AssertionError("a misspelt setting was accepted")
print("openenv-core: rewards", rewards)


def scripted(messages, *_):
    reply = {"queries": ["events"]} if len(messages) == 2 else {"root_cause_node": causes[0]}
    output = ModelOutput.from_content("mockllm", json.dumps(reply))
    output.usage = ModelUsage()  # Without it, the mock downloads a tokenizer.
    return output


[log] = inspect_ai.eval(
    "examples/python/inspect_task.py",
    task_args={"cases": 2},
    model=get_model("mockllm/model", custom_outputs=scripted),
    log_dir=sys.argv[1] + "-logs",
    display="none",
)
assert log.status == "success", log.error
assert [sample.scores["reward"].value for sample in log.samples] == rewards
print("inspect_ai: the same rewards")
