"""Environments on rcabench's simulator.

TrainingEnv has endless cases to diagnose or remediate, and SREEnv the named scenarios through
SRE-Zero's interface. They start the rcabench binary themselves. srezero.gym is for Gymnasium.
"""

from srezero._server import ServerError
from srezero.env import SREEnv, SREOpenEnv
from srezero.schema import Action, ActionResult, Observation, StepResult
from srezero.training import TrainingEnv, Turn

__all__ = [
    "Action",
    "ActionResult",
    "Observation",
    "SREEnv",
    "SREOpenEnv",
    "ServerError",
    "StepResult",
    "TrainingEnv",
    "Turn",
]
