from __future__ import annotations

from review_agent.rule import FlowRule, Pass, Severity

from .deployment import settings_given

_MESSAGE = "Any site may make requests with the user's credentials and read the replies"


class AnyOriginWithCredentials(FlowRule):
    """When every origin is allowed together with credentials, any site that a signed-in user visits can call yours as
    that user and read the answers.
    """

    id = "cors-any-origin"
    category = "security"
    severity = Severity.HIGH
    cwe = (942,)
    summary = "Every origin is allowed, with credentials"
    advice = "List the origins that you trust."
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

    def check(self, run: Pass) -> None:
        for event in run.sinks("cors"):
            run.report(event, _MESSAGE)
        for setting, beside, doubt in settings_given(run, "CORS_ALLOW_ALL_ORIGINS", "CORS_ORIGIN_ALLOW_ALL"):
            credentials = beside.get("CORS_ALLOW_CREDENTIALS")
            if setting.value is True and credentials and credentials.value is True:
                run.report(setting.place.site(), _MESSAGE, doubt=doubt)
