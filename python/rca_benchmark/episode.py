"""What an adapter's act() is given in an episode: see docs/episodes.md."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rca_benchmark._session import Session

__all__ = ["EpisodeObservation"]


class _Record(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r} (want one of {', '.join(self)})") from None


class EpisodeObservation(_Record):
    """A remediation's observation or a triage's state. Its keys read as attributes too.

    str() gives it condensed for a prompt: the first of an episode holds the rules, and each
    later one only what is new.
    """

    def __init__(self, session: Session, state: dict[str, Any]) -> None:
        super().__init__(_records(state.get("situation") or state["ticket"]))
        self._session = session

    def report_usage(
        self, input_tokens: int, output_tokens: int, cached_tokens: int | None = 0
    ) -> None:
        """Records the tokens of one call to a model. They are kept even if the trial fails.

        input_tokens includes cached_tokens, and output_tokens includes the model's thinking.
        """
        self._session.report_usage(input_tokens, output_tokens, cached_tokens)

    def __str__(self) -> str:
        return str(self["text"])


def _records(value: Any) -> Any:
    if isinstance(value, dict):
        return _Record({key: _records(item) for key, item in value.items()})
    return [_records(item) for item in value] if isinstance(value, list) else value
