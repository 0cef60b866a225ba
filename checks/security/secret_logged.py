from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import Event, FlowRule, Origin, Pass, Severity, Sink, Source, dotted, facts, label_of, words

from .purposes import is_a_secret

_SAME_TEXT = frozenset({"encode", "decode", "strip", "get_secret_value", "data", "()"})
_SIGNERS = ("jwt.encode", "flask_jwt_extended.create_access_token", "flask_jwt_extended.create_refresh_token")
_ABOUT_ONE = frozenset(
    {"has", "is", "use", "allow", "needs", "require", "with", "no", "masked", "hashed", "encrypted", "csrf"}
)
_OFTEN_AN_OBJECT = (["secret"], ["credential"], ["credentials"], ["hmac"], ["totp"], ["pwd"])


class SecretLogged(FlowRule):
    """Logs are kept for long, copied to other services and read by many more people than the secret was meant for."""

    id = "secret-logged"
    category = "security"
    severity = Severity.MEDIUM
    cwe = (532,)
    summary = "A password, key or token is written to a log"
    advice = "Leave it out, or log something that only identifies it, such as its id or its last four characters."
    fires = (
        """
        import logging

        def connect(host, password):
            logging.debug("Connecting to %s with %s", host, password)  # fires
        """,
    )
    silent = (
        """
        import logging

        def connect(host, api_key):
            logging.debug("Connecting to %s with a key that ends in %s", host, api_key[-4:])
        """,
    )

    def check(self, run: Pass) -> None:
        for event in run.destinations("logged"):
            origins = (it for part in event.value.contents() if part.type != "number" for it in part.data())
            secrets = [(it, name) for it in origins if (name := _secret_in(run, it))]
            shown = [it for it in _shown(event.place.node) if dotted(it) or isinstance(it, ast.Subscript | ast.Call)]
            for origin, name in secrets[:1] if shown else ():
                is_vague = words(name) in _OFTEN_AN_OBJECT and origin.source is not Source.REQUEST
                run.report(
                    event,
                    f"`{name}` is written to the log",
                    trace=[*origin.steps("the secret comes from here"), event.place.step("it is logged")],
                    doubt="The name may stand for an object that holds the secret, or for its label." * is_vague,
                )
            for holder, entry in [] if secrets else list(_holders(event, shown))[:1]:
                read = event.place._replace(node=entry)
                trace = [event.place.step("all of it is logged"), read.step("it holds this secret")]
                run.report(event, f"`{holder}` is written to the log, and holds `{label_of(entry)}`", trace=trace)


def _is_secret(name: str) -> bool:
    parts = words(name)
    return (is_a_secret(parts) and _ABOUT_ONE.isdisjoint(parts) and parts[-1] not in ("keys", "tokens")) or parts in (
        ["authorization"],
        ["http", "authorization"],
    )


def _secret_in(run: Pass, origin: Origin) -> str:
    """Its name, if the origin is a whole secret and nothing worked out from one."""
    if origin.facts & {facts.INDIRECT, facts.BOUNDED, facts.EMPTY} or origin.facts >= facts.HARMLESS:
        return ""
    path = [step for step in origin.path if step not in _SAME_TEXT]
    if path or origin.source in (Source.PARAMETER, Source.REQUEST):
        name = path[-1] if path else origin.root.label
        return name if _is_secret(name) else ""
    made = origin.place.node
    if isinstance(made, ast.Call) and run.library_name(origin.place, made.func) in _SIGNERS:
        return origin.place.code()
    return label_of(made) if _is_secret(label_of(made)) else ""


def _shown(node: ast.AST) -> Iterator[ast.expr]:
    """The expressions that a call to a logger prints as they are."""
    for child in ast.iter_child_nodes(node):
        is_formatting = isinstance(child, ast.Call) and dotted(child.func) in ("", "str", "repr", "json.dumps")
        if is_formatting or isinstance(child, ast.JoinedStr | ast.FormattedValue | ast.BinOp | ast.Tuple):
            yield from _shown(child)
        if isinstance(child, ast.expr) and child is not getattr(node, "func", None):
            yield child


def _holders(event: Event[Sink], shown: list[ast.expr]) -> Iterator[tuple[str, ast.expr]]:
    """Dictionaries that are logged whole, and from which the same function takes a secret by its key."""
    names = set(map(dotted, shown)) - {""}
    for node in ast.walk(event.function.node) if event.function and names else ():
        match node:
            case ast.Subscript(holder, ast.Constant(str(key)), ast.Load()) | ast.Call(
                ast.Attribute(holder, "get"), [ast.Constant(str(key)), *_]
            ):
                is_clear = _is_secret(key) and words(key) not in _OFTEN_AN_OBJECT
                if is_clear and dotted(holder) in names and not _is_another_branch(event, node):
                    yield dotted(holder), node


def _is_another_branch(event: Event[Sink], read: ast.expr) -> bool:
    """A reply that is logged because it is an error, or lacks the entry, holds no secret."""
    around = (it for it in event.place.parents() if isinstance(it, ast.If | ast.ExceptHandler))
    block = next(around, None)
    if block is None:
        return False
    inside = block.body if event.place.node.lineno <= (block.body[-1].end_lineno or 0) else getattr(block, "orelse", [])
    return not any(read is it for statement in inside for it in ast.walk(statement))
