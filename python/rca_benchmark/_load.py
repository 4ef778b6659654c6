"""Loads an adapter file."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from rca_benchmark.adapter import BaseAgentAdapter

_INSTALLED = {"site-packages", "dist-packages"}


class AdapterError(Exception):
    """The file is not a usable adapter. A traceback would add nothing."""


def load(path: Path, mode: str) -> type[BaseAgentAdapter]:
    """Imports the file as Python would from its own folder, and returns its one adapter."""
    sys.path.insert(1, str(path.parent))
    sys.argv = [str(path)]
    # Under its own name a neighbour can import it, and its objects can be pickled.
    name = path.stem
    if name in sys.modules or name in sys.stdlib_module_names or not name.isidentifier():
        name = "_rcabench_adapter"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Cached bytecode would miss an edit of the same size within the same second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))

    found: dict[type[BaseAgentAdapter], None] = {
        value: None
        for value in vars(module).values()
        if isinstance(value, type) and BaseAgentAdapter in value.__mro__[1:]
    }
    own = [cls for cls in found if cls.__module__ == name] or list(found)
    leaves = [cls for cls in own if not any(cls in other.__mro__[1:] for other in own)]
    if mode != "diagnose":
        for cls in leaves:
            cls.__abstractmethods__ -= {"diagnose"}  # An episode never calls it.
    usable = [cls for cls in leaves if not cls.__abstractmethods__]
    if len(usable) == 1:
        if mode != "diagnose" and not hasattr(usable[0], "act"):
            raise AdapterError(
                f"{path.name}: {usable[0].__name__} does not define act(observation), "
                f"which the mode {mode} needs"
            )
        return usable[0]
    if usable:
        names = ", ".join(cls.__name__ for cls in usable)
        raise AdapterError(f"{path.name} defines several adapters: {names} (want one)")
    if leaves:
        missing = ", ".join(sorted(leaves[0].__abstractmethods__))
        raise AdapterError(f"{path.name}: {leaves[0].__name__} does not define {missing}")
    raise AdapterError(f"{path.name} defines no subclass of rca_benchmark.adapter.BaseAgentAdapter")


def arguments(adapter: type, settings: dict[str, Any]) -> inspect.BoundArguments:
    """Fills the arguments that the constructor declares."""
    options = settings.get("options", {})
    given = {key: value for key, value in settings.items() if key != "options"} | options
    signature = inspect.signature(adapter)
    bound = signature.bind_partial()
    for name, parameter in signature.parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name in given:
            bound.arguments[name] = given[name]
        elif parameter.default is not parameter.empty:
            continue
        elif name in ("model", "model_endpoint"):
            bound.arguments[name] = None
        else:
            raise AdapterError(
                f"{adapter.__name__} needs the argument {name}: set agent.options.{name}, "
                "or give it a default"
            )
    return bound


def is_installed(file: str) -> bool:
    """Says whether a file belongs to Python or a package, and so not to the user."""
    return file.startswith(_installed_folders()) or not _INSTALLED.isdisjoint(Path(file).parts)


@cache
def _installed_folders() -> tuple[str, ...]:
    folders = sysconfig.get_paths()
    installed = [folders[key] for key in ("stdlib", "platstdlib", "purelib", "platlib")]
    installed += [*site.getsitepackages(), site.getusersitepackages(), str(Path(__file__).parent)]
    return tuple(str(Path(folder, "_"))[:-1] for folder in installed)


def local_files(path: Path) -> list[str]:
    """Returns the user's own modules: those loaded, and neighbours that functions import."""
    pending = [path]
    for module in list(sys.modules.values()):
        # Asking a lazy module for an attribute would load it.
        file = inspect.getattr_static(module, "__file__", None)
        if not isinstance(file, str) or not file.endswith(".py"):
            continue
        if not is_installed(file):
            pending.append(Path(file).absolute())
    files = set()
    while pending:
        at = pending.pop()
        if at not in files and at.is_file():
            files.add(at)
            pending.extend(_imported(at, path.parent))
    return sorted(map(str, files))


def _imported(file: Path, root: Path) -> Iterator[Path]:
    """Yields the paths that the import statements of file could mean."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                level = getattr(node, "level", 0)
                at = file.parents[min(level, len(file.parents)) - 1] if level else root
                for part in f"{getattr(node, 'module', None) or ''}.{alias.name}".split("."):
                    if part:
                        at = at / part
                        yield from (at.with_name(part + ".py"), at / "__init__.py")
