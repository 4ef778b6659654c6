"""Turns the user's own objects into JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from enum import Enum
from typing import Any

from rca_benchmark.tables import Table


def jsonable(value: Any, depth: int = 12) -> Any:
    """Returns value as plain data. What lies deeper than depth, as in a cycle, is dropped."""
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, str) else value.name
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=timezone.utc)).isoformat()
    if depth == 0:
        return None
    if isinstance(value, list | tuple | set | frozenset) and not hasattr(value, "_asdict"):
        return [jsonable(item, depth - 1) for item in value]
    if fields := _fields(value):
        return {str(key): jsonable(item, depth - 1) for key, item in fields.items()}
    return {} if isinstance(value, Mapping) else str(value)


def _fields(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    names = [*getattr(value, "_fields", ()), *getattr(value, "__dict__", ())]
    for cls in reversed(type(value).__mro__):
        slots = vars(cls).get("__slots__", ())
        names += [slots] if isinstance(slots, str) else slots
    return {name: getattr(value, name, None) for name in names if not name.startswith("_")}


def diagnosis(result: Any) -> dict[str, Any]:
    """Returns a DiagnosisResult as the protocol has it."""
    transcript = _list(result.transcript)
    return {
        "root_cause_node": jsonable(result.root_cause_node),
        "no_fault": bool(result.no_fault),
        "fault_kind": jsonable(result.fault_kind),
        "change": jsonable(result.change),
        "other_causes": jsonable(_list(result.other_causes)),
        "other_changes": jsonable(_list(result.other_changes)),
        "candidates": jsonable(_list(result.candidates)),
        "reasoning_chain": [_step(step) for step in _list(result.reasoning_chain)],
        "evidence": jsonable(_list(result.evidence)),
        "edges": jsonable(_list(result.edges)),
        "fix": jsonable(_list(result.fix)),
        "confidence": _confidence(result.confidence),
        "timed_out": bool(result.timed_out),
        "transcript": _transcript(transcript),
        "messages": _messages(transcript),
    }


def _list(items: Any) -> list[Any]:
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        return [] if items is None else [items]
    return list(items)


def _step(step: Any) -> Any:
    """Keeps only the strings, which are all that is read: a step may hold whole tables."""
    if isinstance(step, Enum) or not (fields := _fields(step)):
        return jsonable(step, 1)
    strings = {}
    for key, value in fields.items():
        if isinstance(value, str | Enum):
            strings[str(key)] = jsonable(value)
        elif isinstance(value, list | tuple | set) and not isinstance(value, Table):
            strings[str(key)] = [item for item in value if isinstance(item, str)]
    return strings


def _confidence(value: Any) -> Any:
    try:
        return jsonable(float(value))
    except (TypeError, ValueError):
        return None


# rcabench keeps less than this; the cut here only keeps the message within its limit.
_MAX_TRANSCRIPT = 1 << 20
_MAX_MESSAGES = 4 << 20


def _messages(items: list[Any]) -> list[Any] | None:
    """rcabench decides whether these are chat messages, and of which provider."""
    if any(isinstance(item, str) for item in items):
        return None
    messages: list[Any] = jsonable(items)
    return messages if len(json.dumps(messages)) <= _MAX_MESSAGES else None


def _transcript(items: list[Any]) -> str:
    text = "\n\n".join(
        item if isinstance(item, str) else _chat_message(jsonable(item)) for item in items
    )
    if len(text) > _MAX_TRANSCRIPT:
        text = text[: _MAX_TRANSCRIPT // 2] + text[-_MAX_TRANSCRIPT // 2 :]
    return text


def _chat_message(message: Any) -> str:
    if not isinstance(message, dict) or "role" not in message:
        return json.dumps(message, ensure_ascii=False)
    lines = [f"[{message.pop('role')}]"]
    if isinstance(message.get("content"), str):
        lines.append(message.pop("content"))
    if rest := {key: value for key, value in message.items() if value}:
        lines.append(json.dumps(rest, ensure_ascii=False))
    return "\n".join(lines)
