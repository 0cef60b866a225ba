"""What names say about the purpose of a value."""

from __future__ import annotations

import ast
from itertools import pairwise

from review_agent.rule import Function, last_name, regex

_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
PASSWORDS = frozenset({"password", "passwd", "pwd", "passphrase", "passcode"})
SECRETS = PASSWORDS | {"secret", "apikey", "otp", "totp", "csrf", "xsrf", "hmac", "credential", "credentials"}
_KEY_KINDS = frozenset({"api", "access", "secret", "private", "auth", "signing", "encryption", "license"})
_ABOUT_A_SECRET = frozenset({"type", "name", "id", "url", "field", "length", "len", "count", "file", "path", "method"})
_ABOUT_A_SECRET |= {"mode", "scheme", "kind", "prefix", "header", "policy", "status", "expiry", "expires", "index"}


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def names_a_key(parts: list[str]) -> bool:
    return any(first in _KEY_KINDS and second in ("key", "keys") for first, second in pairwise(parts))


def is_about_a_secret(parts: list[str]) -> bool:
    """`token_type` and `password_file` are not secrets themselves."""
    return bool(parts) and parts[-1] in _ABOUT_A_SECRET


def label_of(node: ast.AST) -> str:
    """The name that a value goes by, looking through `.encode()`, `str()` and `.get("name")`."""
    if isinstance(node, ast.Call):
        method = last_name(node)
        if node.args and isinstance(node.args[0], ast.Constant) and method.startswith("get"):
            return str(node.args[0].value)
        if isinstance(node.func, ast.Attribute) and method in (
            "encode",
            "decode",
            "strip",
            "lower",
            "get_secret_value",
        ):
            return label_of(node.func.value)
        if method in ("str", "bytes") and node.args:
            return label_of(node.args[0])
    return last_name(node)


def words_in(node: ast.AST) -> set[str]:
    """The words of every name and short string under a node."""
    found: set[str] = set()
    for part in ast.walk(node):
        text = getattr(part, "id", None) or getattr(part, "attr", None) or getattr(part, "arg", None)
        if isinstance(part, ast.Constant) and isinstance(part.value, str) and " " not in part.value:
            text = part.value[-60:]
        found.update(words(text or ""))
    return found


def words_of(function: Function | None) -> set[str]:
    return set(words(function.name)) if function else set()
