"""What a handler reads by which a stranger can prove who they are. Only its name can tell."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from review_agent.python.facts.guards.vocabulary import words
from review_agent.python.index.project import Project
from review_agent.python.syntax.scope import dotted

_WORDS = """password passwords passwd login logout signin signup authenticate authorize oauth oidc saml sso otp totp
    captcha token jwt signature signing signed unsign hmac secret invite invitation confirmation verification
    credentials"""
_PROOFS = frozenset(_WORDS.split())
"""The words of what a sign-in, a sign-up or a signed request has to read, call or check."""


def proof_in(project: Project, nodes: list[ast.AST]) -> str:
    """A class of the project's counts by its fields, and not by what it is called."""
    names = (it for it in map(_name_in, nodes) if not words(it).isdisjoint(_PROOFS))
    named = (it for it in names if not (it[0].isupper() and project.index.classes_named(it)))
    return next(named, "") or _headers_handed_on(nodes)


def proof_in_address(parameters: Iterable[str]) -> str:
    return next((it for it in parameters if not words(it).isdisjoint(_PROOFS | {"code", "hash"})), "")


def _headers_handed_on(nodes: list[ast.AST]) -> str:
    """As a webhook does, for a helper to check the signature."""
    given = (
        it for call in nodes if isinstance(call, ast.Call) for it in (*call.args, *(k.value for k in call.keywords))
    )
    return next((it for it in map(dotted, given) if it.endswith(("request.headers", "request.META"))), "")


def _name_in(node: ast.AST) -> str:
    """An identifier, or a string that is spelt like one."""
    names = (
        getattr(node, it, None) for it in (("value",) if isinstance(node, ast.Constant) else ("attr", "id", "arg"))
    )
    text = next((it for it in names if isinstance(it, str)), "")
    return text if len(text) < 60 and text.replace("-", "_").isidentifier() else ""
