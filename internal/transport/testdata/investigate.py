from dataclasses import dataclass

from rca_benchmark import BaseAgentAdapter, DiagnosisResult, NoRoundsError


@dataclass
class Step:
    node: str
    finding: str
    round: int = 1


class Scripted(BaseAgentAdapter):
    def diagnose(self, observation):
        first = ["metrics:checkout", {"signal": "traces", "node": "payment", "status": "error"}]
        for request in (first, {"signal": "logs", "node": "nowhere"}, "logs payment-db", "events"):
            observation.report_usage(100, 10)
            try:
                observation.get_supplement(request)
            except NoRoundsError:
                break
        return DiagnosisResult(
            "Payment_DB",
            ["gateway 等待 checkout", Step("payment", "calls fail")],
            0.75,
            1,
            fault_kind="worker_saturation",
            change="chg-1",
            other_causes=["cart", {"node": "checkout", "change": "chg-2"}],
            candidates=["cart"],
            evidence=[{"node": "payment", "reply": "r1"}],
            edges=[("payment", "checkout")],
            fix="restart_service(payment)",
            transcript="as scripted",
        )
