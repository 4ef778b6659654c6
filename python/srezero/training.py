"""Endless cases to train on. The server makes, plays and scores them: see docs/training.md."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from srezero._server import Server, close_with, own_server
from srezero.schema import _Record


@dataclass(frozen=True)
class Turn(_Record):
    """What follows a reset or an action. text, which str() gives too, is for the agent.

    reward is 0 until the last step. scores then has every metric that a run would give.
    """

    text: str
    steps_left: int
    reward: float = 0.0
    done: bool = False
    truncated: bool = False
    scores: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.text


class TrainingEnv:
    """Plays one rollout at a time, of a diagnosis or a remediation.

    settings are those of POST /env/reset, such as split, difficulty and hold_out_fault_kind.
    Without a url, the environments of a process share a server of their own, which is given
    the dataset, the catalogue and any topology that is a file.
    """

    def __init__(
        self,
        mode: str = "diagnose",
        *,
        dataset: str | os.PathLike[str] | None = None,
        catalogue: str | os.PathLike[str] | None = None,
        url: str | None = None,
        token: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = {"mode": mode, **settings}
        self.seed: int | None = None
        """Gives the current case again."""
        self.instructions = ""
        """A system prompt that says how to reply in text. reset() sets it."""
        self._session: tuple[Server, str] | None = None
        self._free: Callable[[], object] = lambda: None
        self._given = Server(url, token or os.environ.get("RCABENCH_TOKEN", "")) if url else None
        paths = {"dataset": dataset, "catalogue": catalogue}
        self._flags = [f"--{name}={os.path.abspath(p)}" for name, p in paths.items() if p]
        if url and self._flags:
            raise ValueError("a running server takes --dataset and --catalogue when it starts")
        if not url:
            self._hand_over_topologies()
            # It starts now, so that the workers which a vector environment forks share it.
            self._server()

    def _hand_over_topologies(self) -> None:
        files = []
        for key in ("topology", "hold_out_topology"):
            names = [os.path.abspath(n) if _is_file(n) else n for n in _names(self.settings, key)]
            files += [name for name in names if _is_file(name)]
            self.settings[key] = names
        if files:
            self._flags += [f"--topology={file}" for file in files]
            self.settings["topology"] = self.settings["topology"] or ["all"]

    def _server(self) -> Server:
        return self._given or own_server(*self._flags)

    def reset(self, seed: int | None = None, *, next_seeds: Sequence[int] = ()) -> Turn:
        """Starts the case of that seed, or the next. next_seeds are made ahead of time."""
        self.close()
        server = self._server()
        asked = {**self.settings, "seed": seed, "next_seeds": list(next_seeds)}
        reply = server.call("/env/reset", asked)
        self._session = (server, reply["session_id"])
        self._free = close_with(self, server, "/env/close", reply["session_id"])
        first = reply["observation"]
        self.seed, self.instructions = reply["seed"], first["instructions"]
        return Turn(first["text"], first["steps_left"])

    def step(self, action: str | dict[str, Any] | None) -> Turn:
        """Takes a model's whole reply, or a tool's arguments. An unreadable one costs a step."""
        if self._session is None:
            raise RuntimeError("no rollout has started: call reset() first")
        server, session = self._session
        sent = "" if action is None else action
        reply = server.call("/env/step", {"session_id": session, "action": sent})
        return Turn(
            text=reply["observation"]["text"],
            steps_left=reply["observation"]["steps_left"],
            reward=float(reply["reward"]),
            done=reply["done"],
            truncated=reply["truncated"],
            scores={name: float(value) for name, value in reply.get("scores", {}).items()},
        )

    def tools(self) -> dict[str, Any]:
        """Returns "tools", each with a JSON Schema, and the "instructions" that go with them."""
        return dict(self._server().call(f"/env/tools?mode={self.settings['mode']}"))

    def close(self) -> None:
        """Frees the rollout. So does dropping the environment."""
        self._free()
        self._session = None

    def __enter__(self) -> "TrainingEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _names(settings: dict[str, Any], key: str) -> list[str]:
    given = settings.get(key) or []
    if isinstance(given, str | os.PathLike):
        given = os.fspath(given).split(",")
    return [os.fspath(name).strip() for name in given]


def _is_file(topology: str) -> bool:
    return topology.lower().endswith((".yaml", ".yml"))
