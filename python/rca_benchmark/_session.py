"""The agent's end of the protocol."""

from __future__ import annotations

import json
import os
import sys
import threading
from typing import Any

from rca_benchmark._encode import jsonable
from rca_benchmark.errors import NoRoundsError

Message = dict[str, Any]


class Line:
    """Takes standard input and output for the protocol.

    This is done to the descriptors, so that C libraries and child processes also print
    to standard error and read the file stdin.
    """

    def __init__(self, stdin: str) -> None:
        self._in = os.fdopen(os.dup(0), "rb")
        self._out = os.fdopen(os.dup(1), "wb")
        with open(stdin, "rb") as other:
            os.dup2(other.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]

    def send(self, message: Message) -> None:
        self._out.write(json.dumps(message, allow_nan=False).encode() + b"\n")
        self._out.flush()

    def receive(self) -> Message | None:
        """Returns None once the harness has hung up."""
        line = self._in.readline()
        return json.loads(line) if line else None


class Session:
    """One trial."""

    def __init__(self, line: Line, opening: Message) -> None:
        self.case: Message = opening.get("observation", {})
        self.rounds_left: int = self.case.get("max_rounds", 0)
        self._line, self._trial = line, opening["trial"]
        self._turn = threading.Lock()
        self._over = False

    def supplement(self, request: Any) -> Message:
        queries = jsonable(request)
        with self._turn:
            # A thread that the agent left behind must not speak in the next trial.
            if self._over:
                raise NoRoundsError("the trial is over")
            self._send({"type": "supplement", "queries": queries})
            reply = self._line.receive()
            if reply is None or reply["type"] == "no_rounds":
                raise NoRoundsError(reply["message"] if reply else "the run is over")
            self.rounds_left = reply["reply"]["rounds_left"]
            return reply

    def act(self, action: Any) -> Message:
        """Returns the state that follows."""
        with self._turn:
            self._send({"type": "action", "action": jsonable(action)})
            reply = self._line.receive()
        if reply is None:
            raise NoRoundsError("the run is over")
        state: Message = reply["state"]
        return state

    def report_usage(self, input_tokens: int, output_tokens: int, cached: int | None) -> None:
        usage = {"input_tokens": int(input_tokens), "output_tokens": int(output_tokens)}
        if cached:
            usage["cached_tokens"] = int(cached)
        with self._turn:
            if not self._over:
                self._send({"type": "usage", "usage": usage})

    def end(self, outcome: Message) -> None:
        with self._turn:
            self._over = True
            self._send(outcome)

    def _send(self, message: Message) -> None:
        self._line.send({**message, "trial": self._trial})
