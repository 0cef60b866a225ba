from __future__ import annotations

from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    last_name,
    regex,
)

from .deployment import is_for_production

_ALLOW_ALL = frozenset({"CORS_ALLOW_ALL_ORIGINS", "CORS_ORIGIN_ALLOW_ALL"})
_CREDENTIALS = regex(r"CORS_ALLOW_CREDENTIALS *= *True")


class AnyOriginWithCredentials(EventRule):
    """When every origin is allowed together with credentials, any site that a signed-in user visits can call yours as
    that user and read the answers.
    """

    id = "cors-any-origin"
    category = "security"
    severity = Severity.HIGH
    cwe = (942,)
    summary = "Every origin is allowed, with credentials"
    advice = "List the origins that you trust."
    events = ("cors", "store")
    fires = (
        """
        from fastapi import FastAPI
        from fastapi.middleware.cors import CORSMiddleware

        app = FastAPI()
        app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)  # fires
        """,
        {
            "site/settings.py": """
                CORS_ALLOW_ALL_ORIGINS = True  # fires
                CORS_ALLOW_CREDENTIALS = True
                """,
        },
    )
    silent = (
        """
        from flask_cors import CORS

        def configure(app):
            CORS(app, origins="*")
            CORS(app, origins=["https://shop.example.com"], supports_credentials=True)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        is_setting = not event.sink and last_name(event.detail) in _ALLOW_ALL and event.value.constant is True
        if event.sink or (is_setting and _CREDENTIALS.search(event.place.module.text) and is_for_production(event)):
            yield self.found(event, "Any site may make requests with the user's credentials and read the replies")
