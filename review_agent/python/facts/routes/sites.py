"""The places in one file that declare a route or mount a router."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from review_agent.python.facts.routes.catalogue import Catalogue, Form, short
from review_agent.python.facts.routes.framework import VERBS, Declaration, Framework, Mount, Router
from review_agent.python.facts.routes.route import Layer, LayerKind
from review_agent.python.facts.routes.terms import Loop, Reader, Term
from review_agent.python.index.project import Project
from review_agent.python.index.words import lines_with, nodes_on
from review_agent.python.syntax.module import Class, Function, FunctionNode, Module
from review_agent.python.syntax.scope import Import, dotted, last_name

_MOST_CALLERS = 40
_CALL = re.compile(r"""\b(\w+) ?\((\s*\w{0,2}["']/)?""")
_PAIR_TEXT = re.compile(r",\s*(?:\w+\.)*_?[A-Z]")
_PAIR = Declaration("", view="1", default="")
ROOT = Mount("", parent="")
"""The form of a setting that names the root of the routes."""


class Site(NamedTuple):
    framework: Framework
    form: Form
    term: Term
    name: str
    receiver: Term | None = None
    """The expression whose method is called."""
    view: Term | Function | Class | None = None
    """What a decorator is applied to."""

    def layer(self, kind: LayerKind) -> Layer:
        return Layer(kind, self.name, self.term.module, self.term.node, self.term.inside)


class Sites:
    def __init__(self, project: Project, catalogue: Catalogue) -> None:
        self._project = project
        self._catalogue = catalogue
        self._reader = Reader(project)

    def decorating(self, definition: Function | Class) -> Sequence[Site]:
        """The decorators of a definition that give it a route."""
        decorators = definition.node.decorator_list
        if not decorators:
            return ()
        terms = [Term(definition.module, node, definition.parent) for node in decorators if isinstance(node, ast.Call)]
        return self._project.memo(
            ("route decorators", definition),
            lambda: [site._replace(view=definition) for term in terms for site in self._decorator(term)],
        )

    def _decorator(self, term: Term) -> list[Site]:
        if last_name(term.node) in self._catalogue.last_names:
            found = [it for each in self._in_callers(term) for it in self.matching(each, is_decorator=True)]
            if found:
                return [site for site in found if isinstance(site.form, Declaration)]
        assert isinstance(term.node, ast.Call)
        helper = self._reader.resolve(term.at(term.node.func)) if term.node.args else None
        if not isinstance(helper, Function):
            return []
        # The project's own decorator may declare the route: `@admin_route(router.get, "/users")`.
        inside = self._reader.entered(term, helper)
        calls = [node for node in ast.walk(helper.node) if isinstance(node, ast.Call) and node.args]
        if not any(last_name(it) in self._catalogue.last_names or dotted(it.func) in helper.parameters for it in calls):
            return []
        terms = [inside._replace(node=it, inside=helper.module.function_at(it.lineno)) for it in calls]
        sites = [site for each in terms for site in self.matching(each)]
        return [site for site in sites if isinstance(site.form, Declaration)]

    def in_module(self, module: Module) -> Sequence[Site]:
        """All but the decorators."""
        return self._project.memo(("route sites", module), lambda: list(self._in_module(module)))

    def _in_module(self, module: Module) -> Iterator[Site]:
        names = self._catalogue.last_names | self._aliases(module) | self._own_routers(module)
        settings = {it.root_setting: it for it in self._catalogue.frameworks if it.root_setting}
        lines = self._lines_that_call(module, names) | {at for it in settings for at in lines_with(module.text, it)}
        if has_pairs := self._may_have_pairs():
            lines |= _lines_of(_PAIR_TEXT.finditer(module.text), module.text)
        for node, *parents in nodes_on(module.tree, lines):
            if isinstance(node, ast.Assign) and (framework := settings.get(dotted(node.targets[0]))):
                yield Site(framework, ROOT, _term(module, node.value), framework.root_setting)
            elif has_pairs and isinstance(node, ast.Tuple) and _may_be_a_pair(node):
                yield from self._pair(_term(module, node))
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
                is_decorator = node in getattr(parents[0], "decorator_list", ())
                if last_name(node) in names and not is_decorator and self._may_match(_term(module, node), node):
                    view = _applied_to(node, parents[0])
                    for each in self._in_callers(_term(module, node), _loops(parents)):
                        yield from (it._replace(view=each.at(view) if view else None) for it in self.matching(each))

    def _lines_that_call(self, module: Module, names: set[str]) -> set[int]:
        """`get` is everywhere, so it counts only with a pattern, or beside a library that has such a function."""
        forms, imported = self._catalogue.forms, self._project.libraries_of(module)
        common = {it for it in VERBS if not any(f"{library}.{it}" in forms for library in imported)}
        text = module.text
        starts = ((name, it.start()) for name in names if name in text for it in re.finditer(re.escape(name), text))
        calls = (it for name, start in starts if (it := _CALL.match(text, start)) and it[1] == name)
        return _lines_of(sorted((it for it in calls if it[2] or it[1] not in common), key=re.Match.start), text)

    def _may_have_pairs(self) -> bool:
        libraries = {name.partition(".")[0] for name in self._catalogue.pairs}
        self._project.holders(*self._catalogue.signs)  # One search serves every later question.
        return bool(self._project.holders(*libraries))

    def _own_routers(self, module: Module) -> set[str]:
        """The names by which a file calls the subclasses of routers that it defines."""
        closed, routers = Reader(self._project, lambda path: False), self._catalogue.routers
        found = {
            class_.name
            for class_ in module.classes
            for node in class_.node.bases
            if isinstance(base := closed.resolve(Term(module, node)), str) and short(base) in routers
        }
        return found and {*found, "__init__"}

    def _aliases(self, module: Module) -> set[str]:
        bindings = self._project.scope(module.tree).bindings
        known = self._catalogue.last_names
        return {name for name, (first, *_) in bindings.items() if isinstance(first, Import) and first.name in known}

    def _may_match(self, term: Term, call: ast.Call) -> bool:
        """Spares `row.get("name")` the search for what `row` is."""
        if not isinstance(call.func, ast.Attribute):
            return bool(self.matching(term))
        if "_" in call.func.attr or call.func.attr[0].isupper():
            return True
        if len(call.args) + len(call.keywords) > 1 and call.func.attr in ("register", "mount"):
            return True
        owner = Reader(self._project, lambda path: False).resolve(term.at(call.func.value))
        if call.func.attr not in VERBS and isinstance(owner, Term) and isinstance(owner.node, ast.Call):
            return True
        if isinstance(owner, str) and not owner.startswith("?"):
            return f"{owner.partition('.')[0]}.{call.func.attr}" in self._catalogue.forms
        first = call.args[0] if call.args else None
        return isinstance(first, ast.Constant) and str(first.value).startswith("/")

    def _pair(self, term: Term) -> Iterator[Site]:
        # Whether the class is a handler is left to whoever asks, since finding out means parsing its file.
        return (Site(framework, _PAIR, term, "") for framework in self._catalogue.frameworks if framework.pairs)

    def _in_callers(self, term: Term, loops: Sequence[Loop] = ()) -> list[Term]:
        """A call once for each pass of its loops and, if it uses its function's parameters, for each caller."""
        function, starts = term.inside, [term]
        if function and not function.parent and self._uses_parameters(term, loops):
            references = self._project.index.callers(function).references[:_MOST_CALLERS]
            calls = [
                each
                for it in references
                if it.call and it.is_certain and it.function is not function
                for each in self._reader.passes(Term(it.module, it.call, it.function), _loops(it.parents))
            ]
            starts = [self._reader.entered(call, function).at(term.node) for call in calls] or starts
        return [each for start in starts for each in self._reader.passes(start, loops)]

    def _uses_parameters(self, term: Term, loops: Sequence[Loop]) -> bool:
        assert isinstance(term.node, ast.Call)
        assert term.inside
        parameters = set(term.inside.parameters) - {"self", "cls"}
        parts = [term.node.func, *term.node.args, *(it.value for it in term.node.keywords), *(it.iter for it in loops)]
        return any(isinstance(it, ast.Name) and it.id in parameters for part in parts for it in ast.walk(part))

    def matching(self, term: Term, is_decorator: bool = False) -> list[Site]:
        """What a call is, in its framework's terms. `path(...)` may be a declaration or a mount."""
        if not isinstance(term.node, ast.Call):
            return []
        callee = _initialised(term) or self._reader.resolve(term.at(term.node.func))
        if isinstance(callee, Function) and callee.owner and isinstance(term.node.func, ast.Attribute):
            callee = term.at(term.node.func)  # A router's subclass may override the method.
        if isinstance(callee, Term) and isinstance(callee.node, ast.Attribute):
            return self._method(term, callee.at(callee.node.value), callee.node.attr, is_decorator)
        for name in self._names(callee):
            if forms := self._catalogue.forms.get(short(name)):
                return [Site(framework, form, term, name) for framework, form in forms]
        if isinstance(term.node.func, ast.Attribute) and not isinstance(callee, Function | Class):
            return self._method(term, term.at(term.node.func.value), term.node.func.attr, is_decorator)
        return self._unknown(term, None, last_name(term.node)) if is_decorator and callee is None else []

    def _names(self, callee: object) -> list[str]:
        if isinstance(callee, Class):
            return [base for base in self._project.outside_bases(callee) if short(base) in self._catalogue.routers]
        return [callee] if isinstance(callee, str) else []

    def _method(self, term: Term, receiver: Term, method: str, is_decorator: bool) -> list[Site]:
        forms = self._catalogue.forms.get(method, [])
        if not forms:
            return []
        made = self.router(receiver)
        if made:
            return [
                Site(it, form, term, f"{made.name}.{method}", receiver) for it, form in forms if it is made.framework
            ]
        # The router is out of sight. The module's imports, or a name that one framework alone has, say whose it is.
        if not (self._starts_with_a_slash(term) if is_decorator else "_" in method):
            return []
        imported = self._project.libraries_of(term.module)
        fitting = [it for it, _ in forms if imported.intersection(it.modules.split())]
        if not fitting and len({it for it, _ in forms}) == 1 and method in self._catalogue.signs:
            fitting = [forms[0][0]]
        sites = [Site(it, form, term, method, receiver) for it, form in forms if fitting and it is fitting[0]]
        return sites or (self._unknown(term, receiver, method) if is_decorator else [])

    def _unknown(self, term: Term, receiver: Term | None, method: str) -> list[Site]:
        forms = self._catalogue.forms.get(method, []) if self._starts_with_a_slash(term) else []
        return [Site(it, form, term, method, receiver) for it, form in forms if not it.modules]

    def _starts_with_a_slash(self, call: Term) -> bool:
        return self._reader.text(self._reader.argument(call, "0")).lstrip("…")[:1] in ("/", "<", "{")

    def router(self, term: Term, reader: Reader | None = None, depth: int = 0) -> Site | None:
        """The call that made the router which an expression stands for."""
        reader = reader or self._reader
        is_the_same = isinstance(term.node, ast.Attribute) and term.node.attr in self._catalogue.same
        found = reader.resolve(term)
        if is_the_same and isinstance(found, Function):
            found = term  # A subclass may override the property.
        if not isinstance(found, Term) or depth > 6:
            return None
        if isinstance(found.node, ast.Attribute) and found.node.attr in self._catalogue.same:
            return self.router(found.at(found.node.value), reader, depth + 1)
        if not isinstance(found.node, ast.Call):
            return None
        callee = _initialised(found) or reader.resolve(found.at(found.node.func))
        names = self._names(callee)
        if isinstance(callee, Term) and isinstance(callee.node, ast.Attribute):
            # `api.namespace("users")` makes one router from another.
            is_maker = callee.node.attr in self._catalogue.routers
            names = [callee.node.attr] if is_maker and self.router(callee.at(callee.node.value), reader) else []
        for name in names:
            if entry := self._catalogue.routers.get(short(name) if "." in name else name):
                return Site(*entry, found, name)
        return next(filter(None, (self.router(result, reader, depth + 1) for result in reader.results(found))), None)


def is_pair(site: Site) -> bool:
    return site.form is _PAIR


def is_application(site: Site) -> bool:
    return site.form is ROOT or (isinstance(site.form, Router) and site.form.is_application)


def _initialised(call: Term) -> Class | None:
    """In a router's subclass, `super().__init__(...)` is the call that makes it."""
    return call.inside.owner if call.inside and last_name(call.node) == "__init__" else None


def _term(module: Module, node: ast.expr) -> Term:
    return Term(module, node, module.function_at(node.lineno))


def _lines_of(matches: Iterable[re.Match[str]], text: str) -> set[int]:
    lines, line, counted = set(), 1, 0
    for match in matches:
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        lines.add(line)
    return lines


def _applied_to(call: ast.Call, parent: ast.AST) -> ast.expr | None:
    """The view in `app.get("/")(view)`."""
    return parent.args[0] if isinstance(parent, ast.Call) and parent.func is call and parent.args else None


def _may_be_a_pair(node: ast.Tuple) -> bool:
    if (
        not 2 <= len(node.elts) <= 4
        or not last_name(node.elts[1]).lstrip("_")[:1].isupper()
        or not dotted(node.elts[1])
    ):
        return False
    first = node.elts[0]
    return not isinstance(first, ast.Constant) or (isinstance(first.value, str) and first.value[:1] in "/^(.")


def _loops(parents: Sequence[ast.AST]) -> list[Loop]:
    loops: list[Loop] = []
    for parent in parents:
        if isinstance(parent, FunctionNode):
            break
        loops[:0] = [parent] if isinstance(parent, ast.For) else getattr(parent, "generators", [])
    return loops
