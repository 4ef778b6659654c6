"""Connects your agent to rcabench. Replace the body of diagnose with a call to it.

rcabench run --debug    watch one case
rcabench run            score all of them
"""

from collections import Counter

from rca_benchmark.adapter import BaseAgentAdapter
from rca_benchmark.schema import DiagnosisResult, Observation


class MyAgent(BaseAgentAdapter):
    # self.model, self.model_endpoint and self.max_rounds come from eval_config.yaml.

    def diagnose(self, observation: Observation) -> DiagnosisResult:
        # str(observation) is ready for a prompt: the page, topology and first telemetry.
        # A page that comes from users names no node.
        paged = observation.page["node"] or observation.topology.nodes[0]

        # Each supplement costs a round, and holds up to four queries.
        evidence = observation.get_supplement(
            [{"signal": "traces", "node": paged, "status": "error"}, "logs " + paged]
        )

        # If you call a model, record its tokens: observation.report_usage(input, output).

        # A placeholder: blame the node whose failed spans have no failed child.
        failed = [span for span in evidence.traces if span["status"] == "error"]
        passed_on = {span["parent_id"] for span in failed}
        origins = Counter(span["node"] for span in failed if span["span_id"] not in passed_on)
        suspect = origins.most_common(1)[0][0] if origins else paged

        # To solve a case, also give change=ID if a listed change set the cause off (the query
        # "events" lists them), and other_causes=[{"node": ..., "change": ...}] if there are more.
        return DiagnosisResult(
            root_cause_node=suspect,
            reasoning_chain=[f"{paged} was paged", f"the failures start at {suspect}"],
            confidence=0.5 if origins else 0.1,
        )
