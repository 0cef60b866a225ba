"""A pull-request reviewer for Python. The names in `__all__` are its public API; see docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from review_agent.version import VERSION

if TYPE_CHECKING:
    from review_agent.api import plan, review
    from review_agent.core.detection import Severity
    from review_agent.core.plan import Plan
    from review_agent.core.review import Finding, Review
    from review_agent.errors import InputError
    from review_agent.report import render

__version__ = VERSION
__all__ = ["Finding", "InputError", "Plan", "Review", "Severity", "plan", "render", "review"]

_HOMES = {
    "Finding": "core.review",
    "InputError": "errors",
    "Plan": "core.plan",
    "Review": "core.review",
    "Severity": "core.detection",
    "plan": "api",
    "render": "report",
    "review": "api",
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that importing one layer does not import them all."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
