"""How each web framework declares its routes."""

from review_agent.rule.tables import Library

from .aiohttp_ import AIOHTTP
from .django_ import DJANGO, NINJA
from .flask_ import FLASK, FLASK_RESTFUL, FLASK_RESTX
from .rest_framework_ import REST_FRAMEWORK
from .small_frameworks import BOTTLE, CHERRYPY, FALCON, PYRAMID, SANIC, UNKNOWN
from .starlette_ import FASTAPI, STARLETTE
from .tornado_ import TORNADO

ROUTING = Library(
    modules="ninja",
    providers=(
        *(DJANGO, REST_FRAMEWORK, NINJA, FLASK, FLASK_RESTFUL, FLASK_RESTX, FASTAPI, STARLETTE, AIOHTTP, TORNADO),
        *(SANIC, BOTTLE, FALCON, PYRAMID, CHERRYPY, UNKNOWN),
    ),
)
