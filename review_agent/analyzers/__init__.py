"""Each analyzer gives detections for the base and the head side of a change, and names its gaps."""

from review_agent.analyzers.base import Analyzer
from review_agent.analyzers.dependencies import DependencyAnalyzer
from review_agent.analyzers.imported import ImportAnalyzer
from review_agent.analyzers.python import PythonAnalyzer
from review_agent.analyzers.routes import RouteAnalyzer
from review_agent.analyzers.templates import TemplateAnalyzer
from review_agent.analyzers.text import TextAnalyzer

ANALYZERS: tuple[type[Analyzer], ...] = (
    TextAnalyzer,
    TemplateAnalyzer,
    PythonAnalyzer,
    RouteAnalyzer,
    DependencyAnalyzer,
    ImportAnalyzer,
)
