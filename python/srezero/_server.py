"""Reaches `rcabench serve`, and starts one for this process if it is asked to."""

import atexit
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
import urllib.error
import urllib.request
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

_TIMEOUT_SECONDS = 300


class ServerError(RuntimeError):
    """The server refused a request, or cannot be reached. code is its word for why."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.args[1]}"


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)

    def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """Posts body or, without one, gets the path."""
        data = None if body is None else json.dumps(body, default=_plain).encode()
        request = urllib.request.Request(self.url.rstrip("/") + path, data)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with _direct.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error, contextlib.suppress(ValueError, KeyError):
                refusal = json.load(error)
                raise ServerError(refusal["error"], refusal["message"]) from None
            raise ServerError("unreachable", f"{self.url} is not rcabench: {error}") from None
        except OSError as error:
            raise ServerError("unreachable", f"{self.url} does not answer: {error}") from None


def _plain(value: Any) -> Any:
    """Lets NumPy's numbers and pydantic's models into a request."""
    for method in ("item", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"an action is text, a dict or an Action, not {type(value).__name__}")


# A proxy from the environment could not reach loopback, and would see the token.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_lock = threading.Lock()
# By its flags: the process that started a server, the server's, and how to reach it.
_own: dict[tuple[str, ...], tuple[int, subprocess.Popen[bytes], Server]] = {}


def own_server(*flags: str) -> Server:
    """Returns the server that this process and its forks share. It ends with the process."""
    with _lock:
        if flags not in _own or not _runs(*_own[flags][:2]):
            _own[flags] = (os.getpid(), *_start(flags))
        return _own[flags][2]


def _runs(parent: int, process: subprocess.Popen[bytes]) -> bool:
    if parent == os.getpid():
        return process.poll() is None
    try:
        os.kill(process.pid, 0)  # A fork cannot wait for its parent's child.
    except OSError:
        return False
    return True


def close_with(owner: object, server: Server, path: str, session: str) -> Callable[[], object]:
    """Returns a function that frees the session, and is called when owner is dropped."""
    return weakref.finalize(owner, _close, server, path, session, os.getpid())


def _close(server: Server, path: str, session: str, pid: int) -> None:
    # A forked child holds a copy of its parent's environments.
    if os.getpid() == pid:
        with contextlib.suppress(ServerError):
            server.call(path, {"session_id": session})


def _start(more_flags: tuple[str, ...]) -> tuple[subprocess.Popen[bytes], Server]:
    binary = shutil.which(os.environ.get("RCABENCH_BIN") or "rcabench")
    if binary is None:
        raise ServerError("no_binary", "put rcabench on the PATH, or name it in $RCABENCH_BIN")
    token = secrets.token_hex(16)
    flags = ["--api-only", "--listen=127.0.0.1:0", "--until-eof", "--idle=720h", *more_flags]
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [os.path.abspath(binary), "serve", *flags],
            # No eval_config.yaml of the working folder may choose the cases unasked.
            cwd=os.path.dirname(os.__file__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**os.environ, "RCABENCH_TOKEN": token},
            # Ctrl-C in a notebook or a prompt must not end the episodes.
            start_new_session=True,
        )
        assert process.stdout is not None
        url = process.stdout.readline().decode(errors="replace").strip()
        atexit.register(_stop, process)
        if not url.startswith("http://"):
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            raise ServerError("not_started", f"{binary} serve did not start: {said or url}")
    return process, Server(url, token)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    process.communicate()
