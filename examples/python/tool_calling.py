"""An agent that lets a model investigate through function calls. It needs openai.

    rcabench run --adapter examples/python/tool_calling.py

The model and its endpoint come from agent.model and agent.api_endpoint, and the key from
OPENAI_API_KEY. Errors of the client are left uncaught, so that rcabench can tell a
provider's failure from a wrong answer.
"""

import json
from typing import Any

from openai import OpenAI

from rca_benchmark import BaseAgentAdapter, DiagnosisResult, Observation

PROMPT = """You are on call and have been paged. Find the node where the trouble began, which is \
often not the one that alerted. Each turn you may call query up to four times, which costs one \
round. End by calling answer."""

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}


def tool(name: str, description: str, required: str, **properties: Any) -> Any:
    parameters = {"type": "object", "properties": properties, "required": [required]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


QUERY = tool(
    "query",
    "Get telemetry of one node or, without a node, a summary of each.",
    required="signal",
    signal={**TEXT, "enum": ["metrics", "traces", "logs", "alerts", "events", "settings"]},
    node=TEXT,
    text={**TEXT, "description": "Part of a message."},
)
ANSWER = tool(
    "answer",
    "Name the root cause, or set no_fault if nothing is wrong.",
    required="reasoning",
    root_cause_node=TEXT,
    no_fault={"type": "boolean"},
    fault_kind=TEXT,
    change={**TEXT, "description": "The id of the listed change that set it off, or none."},
    other_causes={**TEXTS, "description": "Further nodes that are causes too."},
    other_changes={**TEXTS, "description": "For each of other_causes, its change's id, or none."},
    reasoning={**TEXTS, "description": "A step for each node on the path."},
    confidence={"type": "number"},
)


class ToolCalling(BaseAgentAdapter):
    def __init__(self, model: str, model_endpoint: str | None = None) -> None:
        if not model:
            raise ValueError("set agent.model")
        self.model = model
        self.client = OpenAI(
            base_url=model_endpoint.removesuffix("/chat/completions") if model_endpoint else None
        )

    def diagnose(self, observation: Observation) -> DiagnosisResult:
        messages: list[Any] = [
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": str(observation)},
        ]
        # Beyond the rounds: one turn to answer, and one to be reminded to.
        for _ in range(observation.max_rounds + 2):
            calls = self.next_calls(observation, messages)
            for _, name, args in calls:
                if name == "answer" and (args.get("root_cause_node") or args.get("no_fault")):
                    return DiagnosisResult(
                        root_cause_node=args.get("root_cause_node"),
                        reasoning_chain=args.get("reasoning", []),
                        confidence=args.get("confidence"),
                        no_fault=args.get("no_fault") is True,
                        fault_kind=args.get("fault_kind"),
                        change=args.get("change"),
                        other_causes=args.get("other_causes", []),
                        other_changes=args.get("other_changes", []),
                        transcript=messages,
                    )

            # All of a turn's queries go into one round.
            queries = {call: args for call, name, args in calls if name == "query"}
            results = {}
            if queries and observation.rounds_left:
                supplement = observation.get_supplement(list(queries.values()))
                results = dict(zip(queries, supplement.texts, strict=False))
            for call, _, _ in calls:
                content = results.get(call, "Not run. Call answer with a node or with no_fault.")
                messages.append({"role": "tool", "tool_call_id": call, "content": content})
            if not calls or not observation.rounds_left:
                reminder = f"{observation.rounds_left} rounds are left. End by calling answer."
                messages.append({"role": "user", "content": reminder})
        return DiagnosisResult(timed_out=True, transcript=messages)

    def next_calls(
        self, observation: Observation, messages: list[Any]
    ) -> list[tuple[str, str, dict[str, Any]]]:
        """Adds the model's next turn to messages, and returns its calls: id, name, arguments."""
        response = self.client.chat.completions.create(
            model=self.model,
            messages=messages,
            tools=[QUERY, ANSWER] if observation.rounds_left else [ANSWER],
        )
        if response.usage:
            observation.report_usage(response.usage.prompt_tokens, response.usage.completion_tokens)

        message = response.choices[0].message
        calls = []
        for call in message.tool_calls or []:
            if call.type == "function":
                try:
                    args = dict(json.loads(call.function.arguments))
                except (ValueError, TypeError):
                    # Some endpoints refuse a history that holds such arguments.
                    args, call.function.arguments = {}, "{}"
                calls.append((call.id, call.function.name, args))
        messages.append({"content": "", **message.model_dump(exclude_none=True)})
        return calls
