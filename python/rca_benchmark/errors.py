"""Failures that are not wrong answers."""

from __future__ import annotations

import re
import sys
import traceback

__all__ = ["NoRoundsError", "ProviderError"]


class NoRoundsError(RuntimeError):
    """The budget is spent. The agent can still answer; left uncaught, it has given up."""


class ProviderError(Exception):
    """The model's endpoint failed. The trial is not scored, and is tried again.

    With fatal set, as for a bad key or a spent quota, the run stops.
    """

    def __init__(self, message: str = "", *, fatal: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal


def _provider_error(error: BaseException) -> ProviderError | None:
    """Finds a provider's failure in error, in what it was raised from, or in its group.

    An error that merely happened while one was being handled is the agent's own.
    """
    pending = [error]
    for _ in range(100):  # Causes can form a cycle.
        if not pending:
            break
        at = pending.pop(0)
        found = at if isinstance(at, ProviderError) else _from_client(at)
        if found is not None:
            return found
        if at.__cause__ is not None:
            pending.append(at.__cause__)
        if isinstance(group := getattr(at, "exceptions", None), tuple):
            pending.extend(group)
    return None


# Providers agree on neither statuses nor codes, so their words decide, as in the llm agent.
_NO_ACCESS = re.compile(
    r"insufficient.(quota|balance|credits|funds)|credit.balance|billing.(hard.limit|not.active)"
    r"|spend(ing)?.(limit|cap)|API usage limits|usage_limit_|(invalid|incorrect).(x-)?api.key"
    r"|api.key.(not.valid|invalid)|model.not.found|invalid model|not a valid model",
    re.IGNORECASE,
)
_DAILY = re.compile(r"per.?day|daily", re.IGNORECASE)
_MODERATION = re.compile(r"moderation|flagged|content.(filter|policy)", re.IGNORECASE)
_BAD_TOOL_CALL = re.compile(
    r"tool_use_failed|output_parse_failed|json_validate_failed|error parsing tool call"
    r"|failed to parse input at pos|output that does not match the expected",
    re.IGNORECASE,
)
# From here on, an error repeats the model's words or the prompt's.
_QUOTATION = re.compile(r"""failed_generation|flagged_input|raw=|['"]input['"]:""")


def _from_client(error: BaseException) -> ProviderError | None:
    for name in ("openai", "anthropic"):
        client = sys.modules.get(name)  # If it is not loaded, it raised nothing.
        if client is None:
            continue
        message = f"{name}.{type(error).__name__}: {error}"
        if isinstance(error, getattr(client, "APIConnectionError", ())):
            return ProviderError(message)
        if isinstance(error, getattr(client, "APIError", ())):
            return _from_refusal(error, message)
        if _broke_stream(error, name):
            return ProviderError(message)
    return None


def _from_refusal(error: BaseException, message: str) -> ProviderError | None:
    # An error event in the middle of a stream has the status 200, or none.
    status = getattr(error, "status_code", 200)
    words = f"{getattr(error, 'code', '')} {_QUOTATION.split(message)[0]}"
    if _BAD_TOOL_CALL.search(words):
        return None
    spent = _NO_ACCESS.search(words) or (status == 429 and _DAILY.search(words))
    if not spent and _MODERATION.search(words):
        return ProviderError(message)
    if spent or status in (401, 402, 403, 404):
        return ProviderError(message, fatal=True)
    if status in (200, 408, 409, 429) or status >= 500:
        return ProviderError(message)
    return None


def _broke_stream(error: BaseException, client: str) -> bool:
    """The clients let their HTTP library's errors through while they read a stream.

    The same error from a request of the agent's own is the agent's.
    """
    if not any(kind.__name__ == "TransportError" for kind in type(error).__mro__):
        return False
    frames = traceback.walk_tb(error.__traceback__)
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    return any(module.partition(".")[0] == client for module in modules)
