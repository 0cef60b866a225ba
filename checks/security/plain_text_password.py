from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    facts,
    last_name,
    regex,
    without_repeats,
)

from .purposes import PASSWORDS, words

_AS_GIVEN = "User.objects.create(**validated_data)"
_HASHES = regex(r"(?i)hash|crypt|argon|(?:set|make)_password|PasswordType")


class PlainTextPassword(EventRule):
    """One leaked backup or injection then gives away every user's password, for this site and for all the others where
    they use it.
    """

    id = "plain-text-password"
    category = "security"
    severity = Severity.HIGH
    cwe = (256, 312)
    summary = "A user's password is stored as it was typed"
    advice = (
        "Store only a slow hash of it: Django's `set_password`, Werkzeug's `generate_password_hash`, Argon2 or bcrypt."
    )
    events = ("store", "write", "construct")
    fires = (
        """
        from flask import request

        def change_password(user, db):
            user.password = request.form["password"]  # fires
            db.session.commit()
        """,
        """
        from flask import request

        def register(cursor):
            cursor.execute("INSERT INTO users (password) VALUES (?)", (request.form["password"],))  # fires
        """,
    )
    silent = (
        """
        from flask import request
        from werkzeug.security import generate_password_hash

        def change_password(user, db):
            user.password = generate_password_hash(request.form["password"])
            db.session.commit()
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        if _creates_a_user_as_given(event):
            yield self.found(event, "The password is stored without hashing")
        if not _stores_a_password(event):
            return
        for origin in event.value.all_origins():
            is_typed = origin.kind == "remote" and origin.is_remote and not origin.facts >= facts.SINK_KINDS
            if is_typed and set(words(origin.name)) & PASSWORDS:
                steps = [origin.place.step("the password is read"), *(place.step(note) for place, note in origin.trail)]
                trace = without_repeats([*steps, event.place.step("it is stored")])
                yield replace(
                    self.found(event, "The password is stored without hashing"), trace=trace, source=origin.place.site()
                )


def _creates_a_user_as_given(event: Event[Operation]) -> bool:
    """`User.objects.create(**validated_data)` in a serializer that takes a password and does nothing about it."""
    owner = event.function and event.function.owner
    if event.kind != "write" or event.chain or not owner or event.place.code() != _AS_GIVEN:
        return False
    code = ast.unparse(owner.node)
    return "'password'" in code and "pop(" not in code and not _HASHES.search(code)


def _stores_a_password(event: Event[Operation]) -> bool:
    if event.kind == "construct" and event.call:
        model, columns = ast.unparse(event.detail.node), set(event.call.keywords) & PASSWORDS
        is_a_column = any(
            re.search(rf"\b{name}(?:: \S+)? = [\w.]*(?:[Cc]olumn|CharField)\(", model) for name in columns
        )
        texts = (event.detail.module.text, ast.unparse(event.function.node) if event.function else "")
        return is_a_column and _is_a_person(event.detail.name) and not any(map(_HASHES.search, texts))
    if event.kind == "write" and event.call:
        columns = set(event.call.keywords) & PASSWORDS if event.call.method in ("create", "update") else set()
        return bool(columns or (event.detail == "sql" and set(words(event.call.first.text)) & PASSWORDS))
    target = event.detail
    if not isinstance(target, ast.Attribute) or target.attr not in PASSWORDS or event.function is None:
        return False
    calls = {last_name(node) for node in ast.walk(event.function.node) if isinstance(node, ast.Call)}
    return bool(calls & {"save", "commit"}) and _is_a_person(last_name(target.value))


def _is_a_person(name: str) -> bool:
    """The password of another service has to be kept as it is."""
    return "user" in name.lower() or name.lower() in ("u", "member", "customer")
