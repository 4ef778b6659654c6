"""Environments for Gymnasium, whose observations and actions are text.

Importing this registers rcabench/Diagnose-v0 and rcabench/Remediate-v0, which have endless
cases, and srezero/Remediate-v0, which has the named scenarios.
"""

from typing import Any

import gymnasium

from srezero._space import Prompt
from srezero.env import SREOpenEnv
from srezero.training import TrainingEnv

_MAX_OBSERVATION = 65536
_MAX_ACTION = 1024
_MAX_REPLY = 65536


class _TextEnv(gymnasium.Env[str, str]):
    metadata = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(self, max_action: int, render_mode: str | None) -> None:
        self._space = self.observation_space = Prompt(_MAX_OBSERVATION)
        self.action_space = Prompt(max_action)
        self.render_mode = render_mode
        self._latest = ""

    def render(self) -> Any:
        """Returns the latest observation, if render_mode is "ansi"."""
        return self._latest if self.render_mode == "ansi" else None

    def _observe(self, text: str) -> str:
        self._latest = self._space.fit(text)
        return self._latest

    def _draw_seed(self) -> int:
        return int(self.np_random.integers(2**31))


class TrainingGymEnv(_TextEnv):
    """Takes the arguments of TrainingEnv. An action is a model's whole reply.

    The info of a reset has the case's seed and the instructions, and that of the last step
    the scores.
    """

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(_MAX_REPLY, render_mode)
        self._env = TrainingEnv(**settings)
        self._in_turn = settings.get("split", "train") != "train"
        self._next_seed: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Starts the case of the seed or, without one, the next that the last seed leads to.

        Training cases follow at random, so that environments with neighbouring seeds do not
        repeat each other. Test cases follow in turn.
        """
        super().reset(seed=seed)
        if seed is None:
            seed = self._next_seed
        if seed is None:
            seed = 0 if self._in_turn else self._draw_seed()
        self._next_seed = seed + 1 if self._in_turn else self._draw_seed()
        turn = self._env.reset(seed, next_seeds=[self._next_seed])
        info = {"seed": seed, "instructions": self._env.instructions, "steps_left": turn.steps_left}
        return self._observe(turn.text), info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        turn = self._env.step(action)
        info: dict[str, Any] = {"steps_left": turn.steps_left}
        if turn.done:
            info["scores"] = turn.scores
        terminated = turn.done and not turn.truncated
        return self._observe(turn.text), turn.reward, terminated, turn.truncated, info

    def close(self) -> None:
        self._env.close()


class SREGymEnv(_TextEnv):
    """Observations are the text for a prompt, and actions are text.

    info["observation"] holds the observation's fields. It takes the options of SREEnv.
    """

    def __init__(
        self, task_id: str | None = None, render_mode: str | None = None, **options: str | None
    ) -> None:
        super().__init__(_MAX_ACTION, render_mode)
        self._env = SREOpenEnv(task_id, **options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Starts the episode of the seed or, without one, the next that the last seed leads to."""
        super().reset(seed=seed)
        observation, info = self._env.reset(self._draw_seed() if seed is None else seed, options)
        # A vector environment merges infos key by key, and cannot join None to a dict.
        observation["last_result"] = {}
        return self._observe(observation["text"]), {**info, "observation": observation}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._env.step(action)
        info = {**info, "observation": observation}
        return self._observe(observation["text"]), reward, terminated, truncated, info

    def close(self) -> None:
        self._env.close()


gymnasium.register("srezero/Remediate-v0", SREGymEnv)
gymnasium.register("rcabench/Diagnose-v0", TrainingGymEnv, kwargs={"mode": "diagnose"})
gymnasium.register("rcabench/Remediate-v0", TrainingGymEnv, kwargs={"mode": "remediate"})
