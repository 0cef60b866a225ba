"""Entry points: who sets a piece of code off."""

from review_agent.python.facts.entry_points.kinds import (
    HAND_RUN,
    LIVE,
    Contract,
    EntryKind,
    EntryPoint,
    EventLoops,
    Reach,
)
from review_agent.python.facts.entry_points.reaching import EntryPoints

__all__ = ["HAND_RUN", "LIVE", "Contract", "EntryKind", "EntryPoint", "EntryPoints", "EventLoops", "Reach"]
