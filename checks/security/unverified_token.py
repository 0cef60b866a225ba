from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Function,
    Operation,
    Severity,
    last_name,
    regex,
)

_SAYS_SO = regex(r"unverified|(?:no|without|skip)_(?:verif|valid|sig)|peek")
_HARMLESS_CLAIMS = frozenset({"exp", "iss", "kid", "iat"})
_IDENTITY_CLAIMS = frozenset({"sub", "email", "user", "user_id", "username", "role", "roles", "scope", "admin"})


class UnverifiedToken(EventRule):
    """Anyone can write a JWT with any claims. Only its signature says that they are true.

    Peeking at a token in a function that goes on to verify it, to choose a key for example, is not reported.
    """

    id = "jwt-not-verified"
    category = "security"
    severity = Severity.HIGH
    cwe = (347,)
    summary = "A JWT's claims are read without checking its signature"
    advice = "Decode it with the issuer's key and a fixed list of `algorithms`."
    events = ("jwt",)
    fires = (
        """
        import jwt

        def user_of(token):
            return jwt.decode(token, options={"verify_signature": False})["sub"]  # fires
        """,
    )
    silent = (
        """
        import jwt

        def user_of(token, keys):
            issuer = jwt.decode(token, options={"verify_signature": False})["iss"]
            return jwt.decode(token, keys[issuer], algorithms=["RS256"])["sub"]
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        function = event.function
        statement = event.place.module.lines[event.place.node.lineno - 1].lstrip()
        if statement.startswith("unverified"):
            return
        if function and (_verifies_too(function, event.place.node) or _is_only_a_peek(function)):
            return
        yield self.found(event, "The token's signature is not verified")


def _verifies_too(function: Function, unverified: ast.AST) -> bool:
    return any(
        isinstance(node, ast.Call)
        and node is not unverified
        and last_name(node) == "decode"
        and any(keyword.arg == "algorithms" for keyword in node.keywords)
        and "False" not in ast.unparse(node)
        for node in ast.walk(function.node)
    )


def _is_only_a_peek(function: Function) -> bool:
    """Whether it says that it is one, or reads only claims that grant nothing."""
    keys = {node.value for node in ast.walk(function.node) if isinstance(node, ast.Constant)}
    return bool(_SAYS_SO.search(function.name)) or (bool(keys & _HARMLESS_CLAIMS) and not keys & _IDENTITY_CLAIMS)
