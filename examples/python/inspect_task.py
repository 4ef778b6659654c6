"""rcabench as a task for inspect_ai. From a checkout, after `pip install . inspect_ai`:

inspect eval examples/python/inspect_task.py --model mockllm/model -T cases=2
"""

import asyncio
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from srezero import TrainingEnv


@task
def rcabench(cases: int = 96, mode: str = "diagnose", suite: str = "classic") -> Task:
    """The first cases of the test split, which are those that `rcabench run` scores."""
    samples = [Sample(input="You have been paged.", metadata={"seed": n}) for n in range(cases)]
    return Task(dataset=samples, solver=on_call(mode=mode, suite=suite), scorer=reward())


@solver
def on_call(**settings: Any) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        with TrainingEnv(split="test", **settings) as env:
            turn = await asyncio.to_thread(env.reset, state.metadata["seed"])
            state.messages = [ChatMessageSystem(content=env.instructions)]
            while not turn.done:
                state.messages.append(ChatMessageUser(content=turn.text))
                state = await generate(state)
                turn = await asyncio.to_thread(env.step, state.output.completion)
        state.store.set("reward", turn.reward)
        state.store.set("scores", turn.scores)
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        # A sample that one of inspect's limits cut short has earned nothing.
        return Score(value=state.store.get("reward", 0.0), metadata=state.store.get("scores"))

    return score
