from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Mend,
    Operation,
    Routine,
    Severity,
    Source,
    Value,
    dotted,
    last_name,
    regex,
    statements,
)

from .purposes import PASSWORDS, SECRETS, is_about_a_secret, label_of, names_a_key, words, words_of

_TOKEN_KINDS = frozenset(
    {"api", "auth", "access", "bearer", "csrf", "xsrf", "reset", "session", "secret", "webhook", "admin"}
)
_A_COLUMN = regex(r"(?:\w+\.)?(?!\w{0,40}(?:Config|Settings)\.)[A-Z][a-z]\w*\.[a-z]\w*")
_MASK = regex(r"(?i)redacted|sentinel|mask|placeholder|unchanged|obfuscated|dummy|default")
_CHECKS_A_SIGNATURE = regex(r"(?:token|sign|serializer)\w{0,20}\.loads$|\.unsign$")
_PAIRS = (["basic", "auth"],)
_SAME_PERSON = frozenset(
    {
        "confirm",
        "confirmation",
        "re",
        "repeat",
        "retype",
        "again",
        "new",
        "old",
        "previous",
        "last",
        "default",
        "unusable",
        "hash",
        "hashed",
    }
)
_GATES = frozenset({"auth", "authenticate", "authorize", "authorized", "verify", "webhook", "login"})
_NOT_A_GATE = frozenset({"eq", "ne", "refresh", "clean", "save", "update", "changed", "delete", "remove", "passwords"})


class TimingUnsafeComparison(EventRule):
    """`==` stops at the first byte that differs, so its time tells an attacker how much of a guess was right, and a
    token or signature can be found piece by piece.
    """

    id = "timing-unsafe-comparison"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (208,)
    summary = "A secret is compared in a way that leaks timing"
    advice = "Use `hmac.compare_digest`."
    events = ("compare",)
    fires = (
        """
        def signed_in(user, api_token):
            return user["api_token"] == api_token  # fires
        """,
        """
        import hmac

        def is_genuine(key, body, given):
            return hmac.new(key, body, "sha256").hexdigest() == given  # fires
        """,
    )
    silent = (
        """
        import hmac

        def signed_in(user, api_token, token, password, password_confirmation):
            if token == "(" or password != password_confirmation:
                return False
            return hmac.compare_digest(user["api_token"], api_token)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        node = event.place.node
        assert isinstance(node, ast.Compare)
        is_equality = isinstance(node.ops[0], ast.Eq | ast.NotEq)
        if not is_equality and not isinstance(node.ops[0], ast.In | ast.NotIn):
            return
        values = event.value.contents()
        if not any(origin.is_data for value in values for origin in value.all_origins()):
            return
        if any(value.type == "number" or (value.is_constant and len(value.text) < 16) for value in values):
            return
        labels = [words(label_of(side)) for side in _sides(event)]
        macs = [any(it.source is Source.MARK and it.name.startswith("mac") for it in value.origins) for value in values]
        if all(macs):
            return  # Keying both sides hides how much of a guess was right.
        is_mac = is_equality and any(macs)
        if (is_mac or _compares_a_secret(labels, values, event, is_equality)) and _decides_entry(event):
            mend = Mend("compare-digest", event.place.site()) if is_equality else None
            yield self.found(event, f"`{event.place.code()}` compares a secret in a way that leaks timing", mend)


def _compares_a_secret(
    labels: list[list[str]], values: list[Value], event: Event[Operation], is_equality: bool
) -> bool:
    if (
        any(_SAME_PERSON & set(parts) or is_about_a_secret(parts) for parts in labels)
        or words_of(event.function) & _NOT_A_GATE
    ):
        return False
    sure = [_is_secret(parts) for parts in labels]
    if not is_equality:
        return all(sure) and values[1].type not in ("dict", "set")
    if any(sure):
        if all(value.is_remote for value in values) and all("pass" in "".join(parts) for parts in labels):
            return False
        if all(PASSWORDS & set(parts) for parts in labels) and _is_typed_twice(event):
            return False
        # The other side must be a guess from outside, or another secret.
        guess = values[sure.index(True) - 1]
        is_given = any(it.is_remote or (it.kind == "parameter" and "." not in it.name) for it in guess.all_origins())
        is_a_check = words_of(event.function) & {*_GATES, "check", "validate", "valid", "find", "match", "matches"}
        return is_given or any(it.is_remote for it in values) or bool(is_a_check and (all(sure) or ["token"] in labels))
    # "Token" and "signature" have other meanings, so they need a sign that someone is being let in.
    is_likely = any(parts[-1:] in (["token"], ["signature"], ["sig"]) for parts in labels)
    return is_likely and (any(value.is_remote for value in values) or bool(words_of(event.function) & _GATES))


def _sides(event: Event[Operation]) -> list[ast.expr]:
    return [side for side in ast.iter_child_nodes(event.place.node) if isinstance(side, ast.expr)]


def _decides_entry(event: Event[Operation]) -> bool:
    tests = (_builds_a_query, _notices_a_change, _holds_no_guess, _examines_one_value, _reads_a_reply, _is_signed)
    return not any(test(event) for test in tests)


def _is_signed(event: Event[Operation]) -> bool:
    """A token whose signature the function has checked cannot be guessed at piece by piece."""
    sides = set(map(dotted, _sides(event))) - {""}
    calls = (node for node in ast.walk(event.function.node) if isinstance(node, ast.Call)) if event.function else ()
    earlier = (call for call in calls if call.lineno < event.place.node.lineno and call.args)
    return any(_CHECKS_A_SIGNATURE.search(dotted(call.func)) and dotted(call.args[0]) in sides for call in earlier)


def _reads_a_reply(event: Event[Operation]) -> bool:
    """What a server answers to our own request is no guess that anyone can repeat."""
    return any(dotted(side) in ("response.text", "resp.text", "response.content") for side in _sides(event))


def _examines_one_value(event: Event[Operation]) -> bool:
    """`password != password.lower()`, or a test of which function something is."""
    sides = _sides(event)
    names = [{node.id for node in ast.walk(side) if isinstance(node, ast.Name)} for side in sides]
    is_reworked = any(dotted(side) in other for side, other in zip(sides, names[::-1], strict=True))
    return is_reworked or any(isinstance(value.type, Routine) for value in event.value.contents())


def _holds_no_guess(event: Event[Operation]) -> bool:
    """The same field of two stored things, or a field and the mark that stands in for it on a page."""
    sides = _sides(event)
    are_alike = all(isinstance(side, ast.Attribute) for side in sides) and len(set(map(last_name, sides))) == 1
    is_a_mask = any(_MASK.search(last_name(side)) for side in sides)
    return is_a_mask or (are_alike and not any(value.is_remote for value in event.value.contents()))


def _notices_a_change(event: Event[Operation]) -> bool:
    """`if stored != token: stored = token`."""
    node = event.place.node
    if not isinstance(node, ast.Compare) or not isinstance(node.ops[0], ast.NotEq):
        return False
    sides = set(map(ast.dump, _sides(event)))
    return any(
        isinstance(statement, ast.If)
        and node in ast.walk(statement.test)
        and isinstance(first := statement.body[0], ast.Assign)
        and isinstance(first.targets[0], ast.Attribute | ast.Subscript)
        and ast.dump(first.value) in sides
        for statement in (statements(event.function.node) if event.function else ())
    )


def _builds_a_query(event: Event[Operation]) -> bool:
    """`filter(User.token == token)` is SQL, which the database compares."""
    if _A_COLUMN.fullmatch(dotted(_sides(event)[0])):
        return True
    calls = (node for node in ast.walk(event.function.node) if isinstance(node, ast.Call)) if event.function else ()
    return any(
        event.place.node in call.args and last_name(call) in ("filter", "where", "and_", "or_", "get") for call in calls
    )


def _is_typed_twice(event: Event[Operation]) -> bool:
    are_local = all(
        isinstance(node, ast.Name)
        for node in ast.walk(event.place.node)
        if isinstance(node, ast.expr) and node is not event.place.node
    )
    is_idle = are_local and not words_of(event.function) & {*_GATES, "check"}
    return is_idle


def _is_secret(parts: list[str]) -> bool:
    is_token = parts[-1:] in (["token"], ["tokens"]) and bool(set(parts) & _TOKEN_KINDS)
    return is_token or bool(set(parts[-1:]) & SECRETS) or names_a_key(parts[-2:]) or parts[-2:] in _PAIRS
