"""The program that serves an adapter file to rcabench."""

from __future__ import annotations

import inspect
import traceback
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rca_benchmark import _encode, _load
from rca_benchmark._reads import Reads
from rca_benchmark._session import Line, Message, Session
from rca_benchmark.adapter import BaseAgentAdapter
from rca_benchmark.episode import EpisodeObservation
from rca_benchmark.errors import NoRoundsError, _provider_error
from rca_benchmark.schema import DiagnosisResult, Observation

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


def main(file: str, stdin: str) -> None:
    line = Line(stdin)
    hello = line.receive()
    if hello is None:
        return
    path = Path(file).resolve()
    reads = Reads()
    try:
        adapter = _load.load(path, hello["mode"])
        _load.arguments(adapter, hello["settings"])
        mode = adapter.observation_mode
        line.send(
            {
                "type": "ready",
                "protocol": 1,
                "mode": hello["mode"],
                "observation_mode": mode if isinstance(mode, str) else None,
                "files": _load.local_files(path),
            }
        )
    except BaseException as error:
        line.send(_failure(error, "cannot_start"))
        return

    host = _Host(adapter)
    while opening := line.receive():
        session = Session(line, opening)
        outcome = host.trial(session, opening)
        session.end({**outcome, "files": reads.take()})


class _Host:
    def __init__(self, adapter: type[BaseAgentAdapter]) -> None:
        self._adapter = adapter
        self._constructed = False

    def trial(self, session: Session, opening: Message) -> Message:
        """Returns the message that ends the trial."""
        try:
            given = _load.arguments(self._adapter, opening["settings"])
            agent = self._adapter(*given.args, **given.kwargs)
            self._constructed = True
            if "state" in opening:
                return _play(agent, session, opening["state"])
            observation = Observation(session, [session.case], opening.get("trace_summary", ""))
            result = _awaited(agent.diagnose(observation))
            if not isinstance(result, DiagnosisResult):
                raise _load.AdapterError(
                    f"diagnose returned {result!r:.200} (want a DiagnosisResult)"
                )
            return {"type": "diagnosis", "diagnosis": _encode.diagnosis(result)}
        except NoRoundsError:
            return {"type": "diagnosis", "diagnosis": {"timed_out": True}}
        except BaseException as error:  # sys.exit() and a cancelled task too
            return _failure(error, "" if self._constructed else "cannot_start")


def _play(agent: Any, session: Session, state: Message) -> Message:
    while not (observation := EpisodeObservation(session, state))["done"]:
        action = _awaited(agent.act(observation))
        if action is None:
            raise _load.AdapterError("act returned None (want an action, as text or a dict)")
        state = session.act(action)
    return {"type": "end"}


def _awaited(result: Any) -> Any:
    return _loop().run_until_complete(result) if inspect.isawaitable(result) else result


def _failure(error: BaseException, kind: str) -> Message:
    if isinstance(error, _load.AdapterError):
        return {"type": "error", "kind": kind, "message": str(error)}
    # Start the traceback at the user's code.
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames or error.__traceback__)

    message = "".join(traceback.format_exception_only(error)).strip()
    if (provider := _provider_error(error)) is not None:
        kind = "provider_fatal" if provider.fatal else "provider"
        message = str(provider) or message
    return {"type": "error", "kind": kind, "message": message[:100_000]}


@cache
def _loop() -> AbstractEventLoop:
    """One loop serves every trial, since a client made on import is tied to its first."""
    import asyncio

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop
