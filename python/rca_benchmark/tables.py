"""Telemetry as lists of plain rows, and the topology."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    import pandas

__all__ = ["Alerts", "Events", "Logs", "Metrics", "Objects", "Table", "Topology", "Traces"]

Row = dict[str, Any]
_MAPS = ("labels", "attributes", "details", "fields")
_T = TypeVar("_T", bound="Table")


class Table(list[Row]):
    """A list of dicts that all have the same keys. Times are RFC 3339 strings in UTC."""

    columns: ClassVar[tuple[str, ...]] = ()
    _shown: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        blank = dict.fromkeys(self.columns, "")
        maps = [column for column in _MAPS if column in blank]
        super().__init__({**blank, **{m: {} for m in maps}, **row} for row in rows)

    @property
    def empty(self) -> bool:
        return not self

    def head(self: _T, n: int = 5) -> _T:
        return type(self)(self[:n])

    def tail(self: _T, n: int = 5) -> _T:
        return type(self)(self[-n:] if n else ())

    def to_string(self) -> str:
        """Returns a line for each row."""
        lines = (" ".join(str(row[c]) for c in self._shown if row[c] != "") for row in self)
        return "\n".join(lines) or f"(no {type(self).__name__.lower()})"

    def __str__(self) -> str:
        return self.to_string()

    def to_dataframe(self) -> pandas.DataFrame:
        """Returns the rows with real timestamps. This alone needs pandas."""
        try:
            import pandas
        except ImportError as error:
            raise ImportError(
                "to_dataframe() needs pandas: install it, or name a Python that has it in "
                "agent.python"
            ) from error
        frame = pandas.DataFrame(list(self), columns=list(self.columns))
        for column in {"time", "start", "end"}.intersection(self.columns):
            # Before pandas 2 there is no ISO8601 format, nor any need for it.
            form = None if pandas.__version__.startswith("1.") else "ISO8601"
            frame[column] = pandas.to_datetime(frame[column], utc=True, format=form)
        return frame


class Metrics(Table):
    """One row for each point of each series."""

    columns = ("time", "node", "instance", "name", "labels", "unit", "value")

    def to_string(self) -> str:
        """Returns a line for each series, with its values in order."""
        series: dict[str, list[Row]] = {}
        for row in self:
            labels = (f"{key}={value}" for key, value in row["labels"].items())
            words = (row["node"], row["instance"], row["name"], *labels, row["unit"])
            series.setdefault(" ".join(filter(None, words)), []).append(row)
        lines = (
            f"{name} ({rows[0]['time']} to {rows[-1]['time']}): "
            + " ".join(f"{row['value']:.4g}" for row in rows)
            for name, rows in series.items()
        )
        return "\n".join(lines) or "(no metrics)"


class Traces(Table):
    """One row for each span."""

    columns = (
        *("trace_id", "span_id", "parent_id", "node", "instance", "name", "kind", "peer"),
        *("start", "duration_us", "status", "message", "attributes"),
    )
    _shown = ("start", "trace_id", "node", "kind", "name", "duration_us", "status", "message")
    _summary = ""

    def to_summary_string(self) -> str:
        """Returns the spans folded by call path; for a head or tail, a line for each."""
        return self._summary or self.to_string()


class Logs(Table):
    columns = ("time", "node", "instance", "level", "message", "trace_id", "attributes")
    _shown = ("time", "node", "level", "message")


class Alerts(Table):
    columns = ("time", "end", "node", "name", "severity", "summary", "metric", "labels")
    _shown = ("time", "node", "severity", "name", "summary")


class Events(Table):
    columns = ("time", "node", "instance", "kind", "message", "id", "end", "details")
    _shown = ("time", "id", "node", "kind", "message")


class Objects(Table):
    """One row for each state of something that the platform manages, such as a pod."""

    columns = ("time", "end", "node", "kind", "namespace", "name", "fields", "manifest")
    _shown = ("time", "node", "kind", "name", "fields")


class Topology:
    """Who calls whom. Iterating gives the names of the nodes."""

    def __init__(self, data: Row) -> None:
        self._data = data
        nodes = data.get("nodes") or ()
        self.nodes: list[str] = [n["name"] for n in nodes]
        self.edges: list[tuple[str, str]] = [(e["from"], e["to"]) for e in data.get("edges", ())]
        self.kinds: dict[str, str] = {n["name"]: n.get("kind", "") for n in nodes}

    def callees(self, node: str) -> list[str]:
        return [callee for caller, callee in self.edges if caller == node]

    def callers(self, node: str) -> list[str]:
        return [caller for caller, callee in self.edges if callee == node]

    def to_dict(self) -> Row:
        """Returns the topology as the protocol has it, with instances and their hosts."""
        return self._data

    def to_string(self) -> str:
        callees: dict[str, list[str]] = {node: [] for node in self.nodes}
        for caller, callee in self.edges:
            callees[caller].append(callee)
        return "\n".join(f"{n} -> {', '.join(to)}" if to else n for n, to in callees.items())

    def __str__(self) -> str:
        return self.to_string()

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.nodes)
