"""Whoever is signed in, as an origin."""

from __future__ import annotations

import re

from review_agent.core.policy import is_named
from review_agent.python.flow.frame import Frame
from review_agent.python.flow.knowledge import Knowledge
from review_agent.python.flow.origins import Located, Origin, Root, Source
from review_agent.python.flow.values import Value
from review_agent.python.syntax.module import Module

_ROOT = Root(Source.PRINCIPAL, "user")
_IDENTIFYING_KEY = re.compile(
    r"(?i)_?(?:(?:auth|current)_?)?(?:user|account|member|customer|tenant|admin|profile)?_?(?:u?id|pk|name)?"
    r"|(?:is_?)?(?:logged_?in|login|auth|authed|authenticated|admin|superuser|staff)|(?:user_?)?(?:roles?|email)"
)


def principal(frame: Frame, node: Located, *path: str) -> Value:
    """It has one root however it is spelt, so `request.user.id` and `current_user.id` have the same key."""
    return Value((Origin((_ROOT, *path), frame.place(node)),))


def is_principal(value: Value) -> bool:
    return any(origin.key == (_ROOT,) for origin in value.origins)


def is_the_teams_principal(knowledge: Knowledge, module: Module, name: str) -> bool:
    """Whether the settings name this definition of the project's."""
    written = knowledge.access.principals
    return any(is_named(f"{module.path.removesuffix('.py').replace('/', '.')}.{name}", it) for it in written)


def identifies(session_key: object) -> bool:
    """Whether a session's entry, such as `user_id`, says who is signed in. Only its name can tell."""
    return isinstance(session_key, str) and bool(session_key) and _IDENTIFYING_KEY.fullmatch(session_key) is not None


def from_session(frame: Frame, holder: str, key: Value, node: Located) -> Value | None:
    if holder in frame.knowledge.sessions and identifies(key.constant):
        return principal(frame, node, key.constant)
    return None
