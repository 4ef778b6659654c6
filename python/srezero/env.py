"""The environments. The server plays and scores the episodes; these only ask it."""

import os
from collections.abc import Callable
from typing import Any

from srezero._server import Server, close_with, own_server
from srezero.schema import Action, Observation, StepResult, observation_of


class SREEnv:
    """Plays one remediation episode at a time.

    With guard="tnr", a change that makes things worse is undone. With a url, it uses that
    running server, whose token defaults to $RCABENCH_TOKEN.
    """

    def __init__(
        self, *, guard: str | None = None, url: str | None = None, token: str | None = None
    ) -> None:
        self._guard = guard
        self._given = Server(url, token or os.environ.get("RCABENCH_TOKEN", "")) if url else None
        self._session: tuple[Server, str] | None = None
        self._free: Callable[[], object] = lambda: None
        self.info: dict[str, Any] = {}

    def tasks(self) -> list[dict[str, str]]:
        """Lists the named scenarios, each with task_id, difficulty and alert."""
        return list((self._given or own_server()).call("/tasks")["tasks"])

    def reset(self, task_id: str | None = None, seed: int | None = None) -> Observation:
        """Starts an episode. Without a task the seed picks one or, without that, chance does."""
        self.close()
        server = self._given or own_server()
        asked = {"task_id": task_id, "seed": seed, "guard": self._guard}
        reply = server.call("/episode/reset", asked)
        self._session, self.info = (server, reply["session_id"]), reply["info"]
        self._free = close_with(self, server, "/episode/close", reply["session_id"])
        return observation_of(reply["observation"])

    def step(self, action: str | dict[str, Any] | Action) -> StepResult:
        """Takes an action. One that cannot be done costs a step, and sets last_result.error."""
        server, session = self._started()
        # A model's empty reply is an invalid action like any other, not a missing one.
        sent = " " if action is None or action == "" else action
        reply = server.call("/episode/step", {"session_id": session, "action": sent})
        observation = observation_of(reply["observation"])
        return StepResult(observation, float(reply["reward"]), reply["done"], reply["info"])

    def trajectory(self) -> dict[str, Any]:
        """Returns the steps so far and, once the episode has ended, its outcome and truth."""
        server, session = self._started()
        return dict(server.call(f"/episode/trajectory?session_id={session}"))

    def close(self) -> None:
        """Frees the episode. So does dropping the environment."""
        self._free()
        self._session = None

    def __enter__(self) -> "SREEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _started(self) -> tuple[Server, str]:
        if self._session is None:
            raise RuntimeError("no episode has started: call reset() first")
        return self._session


class SREOpenEnv:
    """SREEnv in the style of Gym, with observations as dicts. It takes the same options."""

    def __init__(self, task_id: str | None = None, **options: str | None) -> None:
        self.task_id = task_id
        self.env = SREEnv(**options)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns (observation, info). options may hold the task_id of this one episode."""
        observation = self.env.reset((options or {}).get("task_id", self.task_id), seed)
        return observation.model_dump(), self.env.info

    def step(
        self, action: str | dict[str, Any] | Action
    ) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Returns (observation, reward, terminated, truncated, info).

        truncated says that the steps ran out, and terminated that the agent ended the episode.
        """
        result = self.env.step(action)
        truncated = result.info["truncated"]
        terminated = result.done and not truncated
        return result.observation.model_dump(), result.reward, terminated, truncated, result.info

    def close(self) -> None:
        """Frees the episode."""
        self.env.close()
