from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Operation,
    Severity,
    Standing,
    last_name,
    regex,
    statements,
)

from .deployment import doubt_about_deployment

_OPT_OUT = regex(
    r"verif|insecure|validate_?cert|check_?(?:cert|host)|trusted|self_?signed|ignore_?(?:ssl|tls|cert)", re.IGNORECASE
)
_FETCHES_A_CERTIFICATE = regex(r"(?:get|fetch|read)_\w{0,20}cert")
_SWITCH = regex(r"(?i)^(?!\w{0,40}(?:no|skip|disable)_)\w{0,40}(?:verify_(?:ssl|tls|certs?)|(?:ssl|tls)_verify)$")
_SERVER_SIGNS = ("CLIENT_AUTH", "PROTOCOL_TLS_SERVER")
_CLIENT_SIGNS = ("SERVER_AUTH", "PROTOCOL_TLS_CLIENT", "create_default_context()")
_CLIENTS = ("session", "client", "http", "web")


class VerificationOff(EventRule):
    """Without checking the certificate or host key, encryption protects nothing from whoever sits on the network: they
    can pose as the server and read or change everything, credentials included.
    """

    id = "tls-verification-off"
    category = "security"
    severity = Severity.HIGH
    cwe = (295,)
    summary = "A server's certificate or host key is not verified"
    advice = "Leave verification on, and name a private authority's certificate if you use one."
    aliases = ("S501", "B501", "S323", "B323", "S507", "B507")
    events = ("tls", "store", "define")
    fires = (
        """
        import requests

        def prices(url):
            return requests.get(url, timeout=5, verify=False)  # fires
        """,
        """
        import ssl

        context = ssl.create_default_context()
        context.verify_mode = ssl.CERT_NONE  # fires
        """,
    )
    silent = (
        """
        import requests
        import ssl

        def prices(url, verify=True):
            return requests.get(url, timeout=5, verify=verify)

        def context_for(insecure):
            context = ssl.create_default_context()
            if insecure:
                context.verify_mode = ssl.CERT_NONE
            return context
        """,
    )

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterable[Detection]:
        """Options that a function passes to one of several calls are one defect."""
        spread = [event for event in events if any(it.arg is None for it in getattr(event.place.node, "keywords", ()))]
        first = {event.function: event for event in reversed(spread)}
        return super().check_all(
            [it for it in events if not any(it is each for each in spread) or first[it.function] is it]
        )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        for node, name, is_on in _switches(event):
            # Only turning it off is reported, since what reads it is out of sight.
            site = replace(event.place.module.site(node), code=name)
            standing = Standing.GUARDED if is_on else Standing.UNGUARDED
            yield Detection(self.id, self.severity, site, f"`{name}` is now off", source=site, standing=standing)
        if event.kind == "define":
            return
        if (event.sink or _switches_it_off(event)) and not _is_asked_for(event) and not _has_no_tls(event):
            yield self.found(event, event.sink.detail if event.sink else "Certificates are not verified")


def _switches(event: Event[Operation]) -> Iterator[tuple[ast.expr, str, bool]]:
    """The settings and a constructor's defaults that are named for verification, and whether each is on."""
    node = event.place.node
    given: list[tuple[str, ast.expr | None]] = []
    if isinstance(node, ast.FunctionDef) and node.name == "__init__":
        given += zip([it.arg for it in node.args.args[::-1]], node.args.defaults[::-1], strict=False)
        given += zip([it.arg for it in node.args.kwonlyargs], node.args.kw_defaults, strict=True)
    elif isinstance(node, ast.Assign | ast.AnnAssign) and event.function is None and _is_a_setting(event):
        given.append((last_name(event.detail), node.value))
    for name, value in given:
        is_passed_on = name == "verify" and "verify=self." in event.place.module.text
        if isinstance(value, ast.Constant) and isinstance(value.value, bool) and (is_passed_on or _SWITCH.search(name)):
            yield value, name, value.value


def _is_a_setting(event: Event[Operation]) -> bool:
    """One that a framework hands out. A constant that is imported is followed to its use."""
    text = event.place.module.text
    return ("BaseSettings" in text or "INSTALLED_APPS" in text) and not doubt_about_deployment(event.place)


def _has_no_tls(event: Event[Operation]) -> bool:
    """Whether the call itself spells out a plain address. A base that is set elsewhere may change."""
    addresses = getattr(event.place.node, "args", ())[:1]
    return any(ast.unparse(node).lstrip("f")[1:].startswith("http://") for node in addresses)


def _switches_it_off(store: Event[Operation]) -> bool:
    if not isinstance(store.detail, ast.Attribute):
        return False
    name, holder, value = store.detail.attr, last_name(store.detail.value).lower(), store.value
    is_session = name == "verify" and value.constant is False and any(word in holder for word in _CLIENTS)
    is_context = name == "verify_mode" and value.name.endswith("CERT_NONE") and not _sets_up_a_server(store)
    return is_session or is_context or value.name == "ssl._create_unverified_context"


def _sets_up_a_server(store: Event[Operation]) -> bool:
    """Most servers ask their clients for no certificate."""
    line = store.place.node.lineno
    code = ast.unparse(store.function.node) if store.function else store.place.module.text
    serves, connects = (any(sign in code for sign in signs) for signs in (_SERVER_SIGNS, _CLIENT_SIGNS))
    if not (serves and connects and store.function):
        return serves
    return any(
        isinstance(statement, ast.If)
        and statement.lineno < line <= (statement.body[-1].end_lineno or 0)
        and any(sign in ast.unparse(statement.body[0]) for sign in _SERVER_SIGNS)
        for statement in statements(store.function.node)
    )


def _is_asked_for(event: Event[Operation]) -> bool:
    """Whether it happens only under an option that says so, which is the user's own choice."""
    line = event.place.node.lineno
    if event.function and (_OPT_OUT.search(event.function.name) or _FETCHES_A_CERTIFICATE.search(event.function.name)):
        return True
    return any(
        isinstance(statement, ast.If)
        and statement.lineno < line <= (statement.end_lineno or 0)
        and _OPT_OUT.search(ast.unparse(statement.test))
        for statement in statements(event.function.node if event.function else event.place.module.tree)
    )
