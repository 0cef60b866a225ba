"""Each web framework's guards, and where it lets them stand."""

from review_agent.rule.tables import Library

from .django_ import DJANGO
from .flask_ import FLASK
from .rest_framework_ import REST_FRAMEWORK
from .small_frameworks import AIOHTTP, NINJA, PYRAMID, TORNADO
from .starlette_ import STARLETTE

GUARDING = Library(modules="", providers=(DJANGO, REST_FRAMEWORK, NINJA, FLASK, STARLETTE, TORNADO, AIOHTTP, PYRAMID))
