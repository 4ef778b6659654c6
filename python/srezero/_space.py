"""A space of text that survives the shared memory of an asynchronous vector environment.

Gymnasium reads that memory once, and expects a view that follows it. Its own Text gives a
copy instead, which never changes.
"""

import ctypes
import multiprocessing
import string
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector import utils


class Prompt(Text):
    """Printable ASCII. A Text lists its characters, so fit() escapes any other."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, charset=string.printable)

    def fit(self, text: str) -> str:
        return text.encode("ascii", "backslashreplace").decode()[: self.max_length]


class _View(Sequence[str]):
    def __init__(self, memory: list[Any]) -> None:
        self._memory = memory

    def __len__(self) -> int:
        return len(self._memory)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self._memory[index].value.decode()

    def __deepcopy__(self, _: object) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(Prompt)
def _create(space: Prompt, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return [ctx.Array(ctypes.c_char, space.max_length + 1) for _ in range(n)]


@utils.read_from_shared_memory.register(Prompt)
def _read(space: Prompt, shared_memory: list[Any], n: int = 1) -> Any:
    return _View(shared_memory)


@utils.write_to_shared_memory.register(Prompt)
def _write(space: Prompt, index: int, value: str, shared_memory: list[Any]) -> None:
    shared_memory[index].value = value.encode()
