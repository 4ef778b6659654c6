"""What an episode takes and gives. Each field can be read as an attribute or by key."""

import dataclasses
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class _Record:
    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def model_dump(self) -> dict[str, Any]:
        """Returns the fields as plain data, which json can write."""
        return dataclasses.asdict(self)


@dataclass(frozen=True)
class Action(_Record):
    """An action as an object. Its type says which of the other fields count."""

    action_type: str
    service: str | None = None
    key: str | None = None
    value: Any = None
    root_cause: str | None = None
    fix: str | None = None
    reason: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class ActionResult(_Record):
    """What an action showed or did. error is None unless it was invalid."""

    summary: str
    details: dict[str, Any]
    error: str | None


@dataclass(frozen=True)
class Observation(_Record):
    """What the agent knows. text, which str() gives too, is made for a prompt."""

    incident_id: str
    step: int
    steps_remaining: int
    alert: str
    last_action: str | None
    last_result: ActionResult | None
    known_findings: list[str]
    available_tools: list[str]
    done: bool
    page: dict[str, Any]
    paging: bool
    topology: dict[str, Any]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class StepResult(_Record):
    """reward is 0 until the last step, which pays that of the whole episode."""

    observation: Observation
    reward: float
    done: bool
    info: dict[str, Any]


def observation_of(data: dict[str, Any]) -> Observation:
    """Reads an observation as the server sends it, less any field that is not known here."""
    known = {f.name: data[f.name] for f in dataclasses.fields(Observation)}
    if result := known["last_result"]:
        known["last_result"] = ActionResult(result["summary"], result["details"], result["error"])
    return Observation(**known)
