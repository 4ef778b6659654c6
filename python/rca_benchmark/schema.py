"""What an agent is given, and what it returns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rca_benchmark.tables import Alerts, Events, Logs, Metrics, Objects, Row, Topology, Traces

if TYPE_CHECKING:
    from rca_benchmark._session import Session

__all__ = ["DiagnosisResult", "Observation", "Supplement"]

Query = str | Mapping[str, Any]


class Observation:
    """What an on-call engineer has on being paged. str() gives it condensed for a prompt.

    Each table, and the topology, is false when empty.
    """

    def __init__(self, session: Session, parts: list[Row], trace_summary: str) -> None:
        # What an answer cites it by.
        self.id: str = "r0"
        self._session, self._parts, self._trace_summary = session, parts, trace_summary
        case = session.case
        self.page: Row = Alerts([case["page"]])[0]
        self.reference: Row = case["reference"]
        self.incident: Row = case["incident"]
        self.history: Row | None = case.get("history")
        self.signals: list[str] = case["signals"] or []
        self.fault_kinds: list[str] = case.get("fault_kinds", [])
        self.max_rounds: int = case["max_rounds"]
        # With replay on: prometheus_url, loki_url and the others that docs/replay.md lists.
        self.replay: dict[str, str] = case.get("replay", {})

    def _rows(self, signal: str) -> list[Row]:
        rows = [row for part in self._parts for row in part.get(signal, ())]
        # Two queries can return the same row, which must not count twice.
        if sum(signal in part for part in self._parts) > 1:
            rows, seen = [], set[str]()
            for part in self._parts:
                keyed = [(repr(row), row) for row in part.get(signal, ())]
                rows += [row for key, row in keyed if key not in seen]
                seen.update(key for key, _ in keyed)
        return rows

    @cached_property
    def metrics(self) -> Metrics:
        points = []
        for series in self._rows("metrics"):
            shared = {k: v for k, v in series.items() if k not in ("times", "values")}
            pairs = zip(series["times"] or (), series["values"] or (), strict=True)
            points += [{**shared, "time": time, "value": float(value)} for time, value in pairs]
        return Metrics(points)

    @cached_property
    def traces(self) -> Traces:
        traces = Traces(self._rows("traces"))
        traces._summary = self._trace_summary
        return traces

    @cached_property
    def logs(self) -> Logs:
        # Without its "Z", a time with fewer decimals sorts in its place.
        return Logs(sorted(self._rows("logs"), key=lambda row: row["time"][:-1]))

    @cached_property
    def alerts(self) -> Alerts:
        return Alerts(self._rows("alerts"))

    @property
    def alert_events(self) -> Alerts:
        return self.alerts

    @cached_property
    def events(self) -> Events:
        """Changes and what the platform reports. An answer names a change by its id."""
        return Events(self._rows("events"))

    @cached_property
    def objects(self) -> Objects:
        return Objects(self._rows("objects"))

    @cached_property
    def settings(self) -> dict[str, Row]:
        return {node: s for part in self._parts for node, s in part.get("settings", {}).items()}

    @cached_property
    def topology(self) -> Topology:
        return Topology(self._session.case["topology"])

    @property
    def rounds_left(self) -> int:
        return self._session.rounds_left

    def get_supplement(self, request: Query | Sequence[Query]) -> Supplement:
        """Spends a round on up to four queries. It is safe across threads.

        A query is a dict such as {"signal": "logs", "node": "cart"}, or text such as
        "logs cart". It can slice and choose a view, as in {"signal": "traces", "node":
        "cart", "where": {"zone": "a"}, "group_by": ["version"], "view": "gaps"}.
        A bad one costs the round too, and its result says what would work.
        Past the budget this raises NoRoundsError.
        """
        reply = self._session.supplement(request)
        summary = reply.get("trace_summary", "")
        supplement = Supplement(self._session, reply["reply"]["results"], summary)
        supplement.id = reply["reply"]["id"]
        return supplement

    def report_usage(
        self, input_tokens: int, output_tokens: int, cached_tokens: int | None = 0
    ) -> None:
        """Records the tokens of one call to a model. They are kept even if the trial fails.

        input_tokens includes cached_tokens, and output_tokens includes the model's thinking.
        """
        self._session.report_usage(input_tokens, output_tokens, cached_tokens)

    def __str__(self) -> str:
        return "\n\n".join(part["text"].rstrip("\n") for part in self._parts)

    # Inside a list or a dict that goes into a prompt, it should still read well.
    __repr__ = __str__


class Supplement(Observation):
    """The answer to one round, with the same tables as an observation."""

    @property
    def texts(self) -> list[str]:
        """The condensed result of each query, in order."""
        return [part["text"] for part in self._parts]

    @property
    def errors(self) -> list[str]:
        """What was wrong with the bad queries, if any."""
        return [part["error"] for part in self._parts if "error" in part]

    @property
    def truncated(self) -> bool:
        """Whether more rows matched than the tables hold."""
        return any(part.get("truncated") for part in self._parts)


@dataclass
class DiagnosisResult:
    """An answer. With neither root_cause_node nor no_fault, the agent gave up.

    A step of reasoning_chain is a string, a dict or any object. It names its "node" if it
    has one, else the nodes in its strings. rounds_used is not read: rcabench counts them.
    """

    root_cause_node: str | None = None
    reasoning_chain: Iterable[Any] = field(default_factory=list)
    confidence: float | None = None
    rounds_used: int = 0
    timed_out: bool = False
    _: KW_ONLY
    no_fault: bool = False
    """The page has no fault behind it."""
    fault_kind: str | None = None
    change: str | None = None
    """The id of the listed change that set the cause off, if one did."""
    other_causes: Iterable[str | Mapping[str, str | None]] = ()
    """Further causes: each a node, or a dict with its "node" and "change"."""
    other_changes: Iterable[str | None] = ()
    """The change of each of other_causes in turn, for those that are given as nodes."""
    candidates: Iterable[str] = ()
    """The next guesses after root_cause_node, best first."""
    evidence: Iterable[Mapping[str, str]] = ()
    """Citations: each a dict with a "node", and the id of the "reply" that shows it."""
    edges: Iterable[Sequence[str] | Mapping[str, str]] = ()
    """How the trouble spread to the page: pairs of a cause and its effect."""
    fix: Iterable[str | Mapping[str, Any]] = ()
    """The actions that would mend it, such as "restart_service(cache)"."""
    transcript: Any = None
    """Text, or a list of chat messages. It is shown and exported, and never scored."""
