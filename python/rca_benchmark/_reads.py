"""Notes the files that an adapter reads, so that rcabench can tell when it has changed."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import Any

from rca_benchmark import _load

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/run/", "/usr/lib/", "/usr/share/")
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"}
_MAX_FILES = 10_000


class Reads:
    """Watches this process from now on."""

    def __init__(self) -> None:
        self._here = os.getcwd()
        self._read: set[str] = set()
        self._passed: set[str] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_A_PROGRAM:
            self._read.add(self._here)  # What that reads cannot be seen.
        elif event == "open" and not isinstance(arguments[0], int):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            files = self._passed if writes else self._read
            if len(files) < _MAX_FILES:
                files.add(os.path.abspath(os.fsdecode(arguments[0])))

    def take(self) -> list[str]:
        """Returns the user's own files that were read, and not written or taken before."""
        read, self._read = self._read, set()
        fresh = read - self._passed
        self._passed |= fresh
        return sorted({_source_of(path) for path in fresh if self._is_own(path)})

    def _is_own(self, path: str) -> bool:
        if _load.is_installed(path):
            return False
        if path == self._here or path.startswith(os.path.join(self._here, "")):
            return True
        # Tools keep their keys and caches in hidden folders.
        return os.path.isfile(path) and not path.startswith(_SYSTEM) and os.sep + "." not in path


def _source_of(path: str) -> str:
    try:
        return importlib.util.source_from_cache(path)
    except ValueError:
        return path
