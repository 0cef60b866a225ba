from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    FunctionNode,
    Operation,
    Severity,
    Site,
    Standing,
    dotted,
    last_name,
    regex,
)

_PROTECTS = regex(
    r"(?:login|auth\w{0,10}|perm\w{0,8}|admins?|staff\w{0,7}|roles?|jwt|token|superuser|key)_?(?:required|only)"
    r"|requires?_?(?:auth|login|perm|admin|role|user|scope)|authenticated|authorized|passes_?test|current_?(?:active_)?(?:super)?user"
    r"|(?-i:^Is[A-Z])|Permissions?$|has_access|^protect$|verify_(?:token|key|api)",
    re.IGNORECASE,
)
_OPENS = regex(r"AllowAny|not_required|unauthenticated|^permission_classes$", re.IGNORECASE)
_CSRF = (352,)
_EXEMPT = regex(r"csrf[._]exempt|bypass_csrf")
_INLINE = regex(r"is_authenticated|has_perm|is_staff|is_superuser|PermissionDenied|check_perm|authed$|is_admin")


class ProtectionRemoved(EventRule):
    """A view that loses its login, permission or CSRF check still passes its tests, and now serves anyone.

    So do all the views behind a router that loses its dependency, or in a site that loses its CSRF middleware or its
    default permission. Swapping one protection for another, or moving it to a base class, a blueprint or a router, is
    not reported.
    """

    id = "protection-removed"
    category = "security"
    severity = Severity.HIGH
    cwe = (306, 862)
    summary = "A view loses its authentication or CSRF protection"
    advice = "Put the protection back, or say in a suppression why the view is safe without it."
    events = ("define", "guard", "store")
    fires = (
        {
            "base/views.py": """
                from django.contrib.auth.decorators import login_required

                @login_required
                def invoices(request):
                    return None
                """,
            "views.py": """
                def invoices(request):  # fires
                    return None
                """,
        },
    )
    silent = (
        {
            "base/views.py": """
                from django.contrib.auth.decorators import login_required

                @login_required
                def invoices(request):
                    return None
                """,
            "views.py": """
                from django.contrib.auth.decorators import permission_required

                @permission_required("billing.view_invoice")
                def invoices(request):
                    return None

                def prices(request):
                    return None
                """,
        },
    )

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        covers = {it.place: it.detail for it in events if it.kind == "guard" and _is_a_guard(it.detail)}
        for event in events:
            if event.kind == "store":
                yield from self._check_setting(event)
            elif event.kind == "define":
                for found in self.check_event(event):
                    if event.place not in covers or found.cwe == _CSRF:
                        yield found
                    elif last_name(covers[event.place]) != "APIRouter":  # A router answers for all its views.
                        yield replace(found, standing=Standing.GUARDED)

    def _check_setting(self, event: Event[Operation]) -> Iterator[Detection]:
        name, value = last_name(event.detail), getattr(event.place.node, "value", None)
        if event.function or value is None or not isinstance(event.place.node, ast.Assign):
            return
        if name == "MIDDLEWARE" and isinstance(value, ast.List | ast.Tuple):
            yield self._state(event, name, "CSRF protection", "csrf" in ast.unparse(value).lower(), _CSRF)
        elif name == "REST_FRAMEWORK" and isinstance(value, ast.Dict):
            classes = (event.value.items or {}).get("DEFAULT_PERMISSION_CLASSES")
            if classes is None or classes.items:
                holds = any(not _OPENS.search(it.text) for it in classes.contents()) if classes else False
                yield self._state(event, name, "authentication", holds, self.cwe)
        elif last_name(value) == "APIRouter":
            uses = [it.node for it in event.place.module.functions if _is_routed_by(name, it.node)]
            if _is_a_guard(value) or not all(map(_asks_who, uses)):
                found = self._state(event, name, "authentication", _is_a_guard(value), self.cwe)
                # Every file has its `router`, and one is not another that has moved.
                site = replace(found.site, code=f"{found.site.code} {found.site.path}")
                yield replace(found, site=site, source=site)

    def _state(
        self, event: Event[Operation], name: str, protection: str, holds: bool, cwe: tuple[int, ...]
    ) -> Detection:
        line = event.place.node.lineno
        site = Site(event.place.module.path, line, line, function=name, code=f"{protection} {name}")
        standing = Standing.GUARDED if holds else Standing.UNGUARDED
        message = f"`{name}` no longer has {protection}"
        return Detection(self.id, self.severity, site, message, cwe=cwe, source=site, standing=standing)

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        node = event.place.node
        assert isinstance(node, FunctionNode | ast.ClassDef)
        is_protected = _asks_who(node) or any(
            _asks_who(class_.node) for class_ in filter(None, [event.function and event.function.owner])
        )
        is_exempt = any(_EXEMPT.search(ast.unparse(decorator)) for decorator in node.decorator_list)
        if not (is_protected or is_exempt or event.detail or _is_view(node)):
            return
        name = event.function.qualname if event.function else node.name
        for protection, holds, cwe in (
            ("authentication", is_protected, self.cwe),
            ("CSRF protection", not is_exempt, _CSRF),
        ):
            if holds or protection != "authentication" or not _checks_inside(node):
                yield self._state(event, name, protection, holds, cwe)


def _is_a_guard(node: ast.AST) -> bool:
    if isinstance(node, FunctionNode | ast.ClassDef):
        return _asks_who(node) or (not isinstance(node, ast.ClassDef) and _checks_inside(node))
    return _names_a_protection([it.value for it in getattr(node, "keywords", ()) if it.arg == "dependencies"])


def _is_routed_by(router: str, node: FunctionNode) -> bool:
    return any(dotted(getattr(it, "func", it)).startswith(f"{router}.") for it in node.decorator_list)


def _is_view(node: FunctionNode | ast.ClassDef) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(last_name(base).endswith(("View", "ViewSet", "Resource")) for base in node.bases)
    return "request" in [argument.arg for argument in node.args.args[:2]] and not node.name.startswith("_")


def _asks_who(node: FunctionNode | ast.ClassDef) -> bool:
    """Whether a decorator, a mixin, a dependency or a list of permission classes protects it."""
    parts: list[ast.AST] = list(node.decorator_list)
    if isinstance(node, ast.ClassDef):
        parts += node.bases
        settings = ("permission_classes", "decorators", "method_decorators")
        parts += [it.value for it in node.body if isinstance(it, ast.Assign) and last_name(it.targets[0]) in settings]
    else:
        parts += [part for part in ast.walk(node.args) if isinstance(part, ast.Call)]
        parts += [
            it.annotation for it in node.args.args if it.annotation and last_name(it.annotation).startswith("Current")
        ]
    return _names_a_protection(parts)


def _names_a_protection(parts: Sequence[ast.AST]) -> bool:
    names = (
        last_name(inner) for part in parts for inner in ast.walk(part) if isinstance(inner, ast.Name | ast.Attribute)
    )
    return any(_PROTECTS.search(name) and not _OPENS.search(name) for name in names)


def _checks_inside(node: FunctionNode | ast.ClassDef) -> bool:
    names = (last_name(inner) for statement in node.body for inner in ast.walk(statement))
    return any(_INLINE.search(name) for name in names)
