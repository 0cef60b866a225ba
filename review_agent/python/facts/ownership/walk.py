"""Follow rows, keys and the asker through a route and its helpers.

The interpreter says what a value is and which data it holds. A tie is about what a value was *chosen* or *decided* by:
a row holds none of its key, and `True` none of the user that was tested. So this goes over the interpreter's values.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from review_agent.python.facts.models import Models
from review_agent.python.facts.ownership.influences import (
    NO_INFLUENCE,
    Asker,
    Evidence,
    Given,
    Influences,
    Itself,
    Link,
    Meeting,
    Row,
    derived,
    keys_in,
    meetings_in,
    meetings_of,
    rows_in,
    united,
)
from review_agent.python.facts.ownership.queries import PRIMARY_KEYS, Queries, Step
from review_agent.python.facts.ownership.recording import Recording
from review_agent.python.facts.ownership.refusals import forbids, may_raise, raises, refuses
from review_agent.python.flow import facts
from review_agent.python.flow.origins import Located, Place, Source
from review_agent.python.flow.values import Instance, Routine, Value
from review_agent.python.index.project import Package
from review_agent.python.syntax.module import Class, Function, FunctionNode, statements
from review_agent.python.syntax.scope import dotted, last_name

_DEEPEST = 3
_MOST_ROWS = 40
_MOST_STATEMENTS = 120
_PRINCIPAL: Influences = frozenset({Asker.PRINCIPAL})
CONTEXT: Influences = frozenset({Asker.CONTEXT})
_SAYS_SAME: dict[type[ast.cmpop], bool] = {ast.Eq: True, ast.Is: True, ast.In: True}
_SAYS_SAME |= {ast.NotEq: False, ast.IsNot: False, ast.NotIn: False}


def influences_of(run: Recording, value: Value) -> Influences:
    """What the interpreter knows by itself."""
    if value.name.endswith("Request"):
        return frozenset({Asker.REQUEST})
    if value.name in run.knowledge.holders or value.name in run.knowledge.sessions:
        return CONTEXT
    if any(origin.source is Source.PRINCIPAL and facts.INDIRECT not in origin.facts for origin in value.origins):
        return _PRINCIPAL
    chosen = (it for it in value.origins if it.source is Source.REQUEST and facts.SIGNED not in it.facts)
    return frozenset(Given(it.key) for it in chosen if facts.INDIRECT not in it.facts)


class Walk:
    """One function, for one set of arguments."""

    def __init__(
        self,
        run: Recording,
        evidence: Evidence,
        variables: dict[str, Influences],
        calls: tuple[Place, ...] = (),
        own_row: Row | None = None,
    ) -> None:
        self.run = run
        self.evidence = evidence
        self.variables = variables
        self.calls = calls
        """From the route down to this function."""
        self.own_row = own_row
        """What a generic view's own method fetches."""
        self.queries = run.engine.fact(Queries)
        self.result = NO_INFLUENCE
        self.reads_principal = False
        self._commands: set[ast.expr] = set()
        """The calls that stand alone."""
        self._seen: dict[ast.AST, Influences] = {}

    def through(self, function: Function) -> Walk:
        self._block(function.node.body)
        return self

    def _place(self, node: Located) -> Place:
        return self.calls[0] if self.calls else self.run.place(node)

    def _block(self, block: Sequence[ast.stmt], after: Sequence[ast.stmt] = ()) -> None:
        for position, statement in enumerate(block):
            if isinstance(statement, ast.If):
                self._if(statement, block[position + 1 :] or after)
            elif not isinstance(statement, FunctionNode | ast.ClassDef):
                self._statement(statement)

    def _statement(self, node: ast.AST) -> None:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self._assign(target, self.of(node.value))
        elif isinstance(node, ast.AugAssign):
            self._assign(node.target, self.of(node.value) | self.of(node.target), changes=False)
        elif isinstance(node, ast.Return) and node.value:
            self.result |= self.of(node.value)
        elif isinstance(node, ast.Assert):
            self._link(self.of(node.test), refuses_if=False)
        elif isinstance(node, ast.Expr):
            self._commands.add(node.value.value if isinstance(node.value, ast.Await) else node.value)
            met = meetings_in(self.of(node.value))
            # `session.refresh(row)` asks nothing of the row's owner, and `self.authorise(row)` may.
            is_own = dotted(getattr(node.value, "func", node.value)).rpartition(".")[0] == "self"
            if met and self._may_check(node.value):
                self._link(frozenset(it for it in met if is_own or it.others != CONTEXT))
        else:
            if isinstance(node, ast.For | ast.AsyncFor):
                self._assign(node.target, self.of(node.iter))
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.expr):
                    self.of(child)
                elif not isinstance(child, ast.stmt):
                    self._statement(child)
            for name in ("body", "orelse", "finalbody"):
                self._block(getattr(node, name, ()))

    def _assign(self, target: ast.expr, influences: Influences, changes: bool = True) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for part in target.elts:
                self._assign(part, influences)
        elif isinstance(target, ast.Subscript):
            self._assign(target.value, derived(influences) | self.of(target.value), changes=False)
        elif name := dotted(target):
            self.variables[name] = self.variables.get(name, NO_INFLUENCE) | influences
            for it in self.of(target.value) if isinstance(target, ast.Attribute) and changes else ():
                if isinstance(it, Itself):
                    it.row.is_assigned_to = True

    def _if(self, node: ast.If, after: Sequence[ast.stmt]) -> None:
        test, is_route = self.of(node.test), not self.calls
        if refuses(self.run, node.body, is_route):
            self._link(test, refuses_if=True, denies=forbids(node.body))
        if refuses(self.run, node.orelse, is_route) or (not node.orelse and self._ends_empty_handed(after, test)):
            self._link(test, refuses_if=False, denies=forbids(node.orelse or after))
        self._link(test)
        if forbids(node.body) or forbids(node.orelse):
            # The callee may know the principal by ways of its own, as a permission object does.
            tested = united(self.of(it) for it in ast.walk(node.test) if isinstance(it, ast.Call))
            self._link(frozenset(meetings_of([tested - CONTEXT, CONTEXT], self._place(node.test))))
        if self._claims(node):
            self._link(frozenset(meetings_of([test, CONTEXT], self._place(node.test))))
        self._block(node.body)
        self._block(node.orelse)

    def _claims(self, node: ast.If) -> bool:
        """`if not row.owner: row.owner = request.user` takes only what is nobody's."""
        tested = {dotted(it) for it in ast.walk(node.test) if isinstance(it, ast.Attribute)}
        stores = (it for it in node.body if isinstance(it, ast.Assign) and dotted(it.targets[0]) in tested - {""})
        return any(Asker.PRINCIPAL in self.of(it.value) for it in stores)

    def _ends_empty_handed(self, block: Sequence[ast.stmt], test: Influences) -> bool:
        """Whether what follows `if row.owner == user: ...` refuses, rather than going on with the row."""
        if not meetings_in(test) or not refuses(self.run, block, not self.calls):
            return False
        names = (it.id for statement in block for it in ast.walk(statement) if isinstance(it, ast.Name))
        return raises(self.run, block) or not any(rows_in(self.variables.get(it, NO_INFLUENCE)) for it in names)

    def _link(self, test: Influences, refuses_if: bool | None = None, denies: bool = False) -> None:
        for meeting in meetings_in(test):
            is_clear = meeting.passes_if is not None and not meeting.is_a_lookup
            stops = refuses_if is not None and meeting.passes_if is not refuses_if and (is_clear or denies)
            self.evidence.links.append(Link(meeting, stops))

    def _may_check(self, node: ast.expr) -> bool:
        """Whether a call that stands alone may raise for a stranger, out of sight."""
        node = node.value if isinstance(node, ast.Await) else node
        if not isinstance(node, ast.Call) or last_name(node) in self.queries.names("checking"):
            return True
        holder = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        top = self.run[holder].name.partition(".")[0]
        is_known = top in self.run.knowledge.modules or top in sys.stdlib_module_names or self.run[holder].name == top
        is_untyped = self.run[holder].type is None and not hasattr(set, last_name(node))
        is_own = isinstance(self.run[holder].type, Instance | Routine | Class | Package) and not self._callee(node)
        return (is_untyped and not hasattr(list, last_name(node))) or not is_known or is_own

    def of(self, node: ast.expr) -> Influences:
        if node not in self._seen:
            self._seen[node] = self._of(node)
            self.reads_principal |= Asker.PRINCIPAL in self._seen[node]
        return self._seen[node]

    def _of(self, node: ast.expr) -> Influences:
        if (name := dotted(node)) in self.variables:
            return self.variables[name]
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.Compare):
            return self._comparison(node)
        if isinstance(node, ast.UnaryOp):
            return _negated(self.of(node.operand))
        if isinstance(node, ast.NamedExpr):
            self._assign(node.target, self.of(node.value))
        for generator in getattr(node, "generators", ()):
            self._assign(generator.target, self.of(generator.iter))
            self._link(united(map(self.of, generator.ifs)))
        if isinstance(node, ast.IfExp):
            self._link(self.of(node.test))
        parts = united(self.of(it) for it in ast.iter_child_nodes(node) if isinstance(it, ast.expr))
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return parts
        is_a_source = self.queries.rows_of(self.run[node]) or isinstance(self.run[node].type, Class)
        if is_a_source and last_name(node) in self.queries.names("source"):
            return NO_INFLUENCE
        return self._read(node, derived(parts))

    def _read(self, node: ast.expr, parts: Influences) -> Influences:
        """A part of something. `request.args["id"]` is a key, and `request.tenant` is context."""
        if not rows_in(parts) and (known := influences_of(self.run, self.run[node])):
            return known | parts & _PRINCIPAL  # A form that is given the user may hold its choices to them.
        return parts - {Asker.REQUEST} | CONTEXT if Asker.REQUEST in parts else parts

    def _comparison(self, node: ast.Compare) -> Influences:
        sides = [node.left, node.comparators[0]]
        parts, says_same = [self.of(it) for it in sides], _SAYS_SAME.get(type(node.ops[0]))
        if any(isinstance(it, ast.Constant) and not it.value for it in sides) and says_same is not None:
            return _negated(united(parts)) if says_same else united(parts)
        is_by_relation = [
            any(self.queries.is_relation(row.subject, column) for row in rows_in(part) for column in _columns(side))
            for side, part in zip(sides, parts, strict=True)
        ]
        met = [replace(it, passes_if=says_same) for it in meetings_of(parts, self._place(node), is_by_relation)]
        earlier = [replace(it, passes_if=None) for it in meetings_in(united(parts))]
        return derived(united(parts)).union(met, earlier)

    def _call(self, node: ast.Call) -> Influences:
        name = last_name(node)
        holder = self.of(node.func.value) if isinstance(node.func, ast.Attribute) else NO_INFLUENCE
        arguments = [self.of(it) for it in (*node.args, *(keyword.value for keyword in node.keywords))]
        callee = self._callee(node)
        self.evidence.saves |= name in self.queries.names("saves")
        if name in self.queries.names("deletes") and _is_picked(united([holder, *arguments[:1]])):
            self.evidence.deletions.append(self.run.place(node))
        if callee is None and self.own_row and name in self.queries.names("fetch_method"):
            return frozenset({self.own_row, Itself(self.own_row)})
        if callee is None and name in self.queries.names("source_method"):
            return derived(united(arguments))
        is_run = name in self.queries.names("runs") and bool(node.args)
        if callee is None and not is_run and (step := self.queries.step(self.run, node)):
            return self._query(node, step, arguments)
        if name in self.queries.names("changes") or name == "setattr":
            _change(united([holder, *arguments[:1]]))
        if arguments[1:]:  # A form that is given the row and nothing else only shows it.
            _change(united(self.of(it.value) for it in node.keywords if it.arg in self.queries.names("row_keywords")))
        parts = [holder, *arguments]
        whole = derived(united(parts))
        if callee and self._is_worth_following(node, whole):
            if len(self.calls) < _DEEPEST and self.evidence.statements + callee.length <= _MOST_STATEMENTS:
                self.evidence.statements += callee.length
                return self._follow(node, callee, parts)
            self._link(frozenset(it for it in meetings_of(parts, self._place(node)) if it.others != CONTEXT))
            if node in self._commands and may_raise(self.run.project, callee):
                # There is no room to read it, and it may know the principal by itself.
                self._link(frozenset(meetings_of([whole - CONTEXT, CONTEXT], self._place(node))))
        if isinstance(made := self.run[node.func].type, Class):
            # A new row's id is not the request's choice.
            return whole - keys_in(whole) if self.run.engine.fact(Models).orm_of(made) else whole
        if is_run:
            return arguments[0]
        if not arguments and (name in self.queries.names("takes_one") or name in self.queries.names("runs")):
            return holder
        if not rows_in(whole) and (known := influences_of(self.run, self.run[node])):
            return known if len(known | whole) == len(known) or not arguments[1:] else known | self._met(node, parts)
        carried = meetings_in(united(parts)) if name in ("any", "all", "bool", "len", "exists", "count") else ()
        return whole.union(carried, self._met(node, parts))

    def _met(self, node: ast.Call, parts: Sequence[Influences]) -> Influences:
        return frozenset(meetings_of(parts, self._place(node)))

    def _query(self, node: ast.Call, step: Step, arguments: Sequence[Influences]) -> Influences:
        name, queries = last_name(node), self.queries
        so_far = self.of(step.source) if step.source else NO_INFLUENCE
        own = [it.row for it in so_far if isinstance(it, Itself)]
        if not step.conditions and name not in queries.names("narrows"):
            # A method that a library does not have, such as `for_user(user)`, may narrow it too.
            is_known = any(name in queries.names(role) for role in ("changes", "gives_no_row", "keeps_all"))
            so_far |= NO_INFLUENCE if is_known else united(arguments) & {Asker.PRINCIPAL, Asker.REQUEST}
        keys, fields, scope = NO_INFLUENCE, set[str](), NO_INFLUENCE
        for condition in step.conditions:
            given = derived(self.of(condition.node))
            if item := condition.item:
                given = NO_INFLUENCE if item.is_constant else influences_of(self.run, item) or given - keys_in(given)
            if queries.identifies(step, condition) and keys_in(given) and not rows_in(given):
                keys, fields = keys | keys_in(given), {*fields, condition.column}
                scope |= given & _PRINCIPAL
            elif condition.table or queries.is_relation(step.subject, condition.column, is_a_filter=True):
                scope |= given
            else:
                scope |= given & _PRINCIPAL | rows_in(given)
        if keys and not own and len(self.evidence.rows) < _MOST_ROWS:
            own = [self._fetch(node, step, keys_in(keys), fields)]
        scope |= derived(so_far).difference(own)
        self._narrow(own, scope - keys, node)
        for row in own:
            row.is_changed |= name in queries.names("changes")
            row.is_loaded &= name not in queries.names("gives_no_row")
        if own:
            return frozenset({*own, *map(Itself, own)})
        # `Member.objects.filter(project=project, user=user)` sets the project against the user.
        askers = frozenset(it for it in scope if isinstance(it, Asker))
        found = meetings_of([scope - askers, askers], self._place(node))
        met = frozenset(replace(it, is_a_lookup=True) for it in found)
        if step.takes_one:
            self._link(met)
        return scope | met

    def _fetch(self, node: ast.Call, step: Step, keys: frozenset[Given], fields: set[str]) -> Row:
        columns = frozenset("id" if it in PRIMARY_KEYS else it for it in fields)
        source = step.source
        while isinstance(source, ast.Call) and isinstance(source.func, ast.Attribute):
            source = source.func.value
        relation = source.attr if isinstance(source, ast.Attribute) and not step.subject else ""
        row = Row(step.subject, self._place(node), self.run.place(node), keys, columns, relation)
        self.evidence.rows.append(row)
        if isinstance(step.subject, Class) and self.queries.is_scoped(step.subject):
            self.evidence.links.append(Link(Meeting(frozenset({row}), frozenset({Asker.CONTEXT}), row.place), False))
        return row

    def _narrow(self, rows: Sequence[Row], scope: Influences, node: ast.Call) -> None:
        others = frozenset(it for it in scope if isinstance(it, Asker | Row | Given))
        if rows and others:
            self.evidence.links.append(Link(Meeting(frozenset(rows), others, self._place(node), True, True), True))

    def _callee(self, node: ast.Call) -> Function | None:
        project, func = self.run.project, node.func
        if not isinstance(func, ast.Attribute):
            routine = self.run[func].type
            is_named = isinstance(routine, Routine) and routine.function and routine.function.node is routine.node
            return routine.function if is_named and isinstance(routine, Routine) else None
        holder, found = self.run[func.value].type, None
        if isinstance(func.value, ast.Call) and dotted(func.value.func) == "super":
            found = self.run.owner and project.class_member(self.run.owner, func.attr, self.run.owner)
        elif isinstance(holder, Instance | Class):
            found = project.class_member(holder.class_ if isinstance(holder, Instance) else holder, func.attr)
        elif isinstance(holder, Package):
            found = project.member(holder, func.attr)
        return found if isinstance(found, Function) and found is not self.run.function else None

    def _is_worth_following(self, node: ast.Call, given: Influences) -> bool:
        if self.queries.rows_of(self.run[node]) or last_name(node) in self.queries.names("source_method"):
            return True
        if not self.calls and last_name(node) in self.queries.names("fetch_method"):
            return True
        return bool(rows_in(given) or keys_in(given) or (self.own_row and given))

    def _follow(self, node: ast.Call, callee: Function, parts: Sequence[Influences]) -> Influences:
        values, variables = self._bind(node, callee, parts[0])
        calls, first = (*self.calls, self.run.place(node)), len(self.evidence.rows)
        inner = Walk(Recording(self.run.engine, callee, values), self.evidence, variables, calls, self.own_row)
        result = inner.through(callee).result
        self.reads_principal |= inner.reads_principal
        self.variables.update({name: it for name, it in variables.items() if name.startswith("self.")})
        fetched, declared = self.evidence.rows[first:], self.run[node].type
        if isinstance(declared, Instance) and self.run.engine.fact(Models).orm_of(declared.class_):
            for row in (it for it in fetched if not it.subject and it in result):
                row.subject = declared.class_
        if any(Itself(row) in result for row in fetched) or not inner.reads_principal:
            return result
        # Its answer may be `True` or `False`, decided by tests of its own.
        asked = [part - {Asker.PRINCIPAL} for part in parts]
        is_a_lookup = any(it.is_a_lookup for it in meetings_in(result)) or isinstance(declared, Instance)
        met = [
            replace(it, is_a_lookup=is_a_lookup) for it in meetings_of([united(asked), _PRINCIPAL], self._place(node))
        ]
        if any(isinstance(it, ast.Raise) for it in statements(callee.node)):
            self._link(frozenset(met))
        return result.union(met, derived(united(parts)))

    def _bind(
        self, node: ast.Call, callee: Function, holder: Influences
    ) -> tuple[Mapping[str, Value], dict[str, Influences]]:
        names, values, variables = callee.parameters, dict[str, Value](), dict[str, Influences]()
        decorators = {last_name(it) for it in callee.node.decorator_list}
        if callee.owner and isinstance(node.func, ast.Attribute) and names and "staticmethod" not in decorators:
            receiver, is_own = self.run[node.func.value], last_name(node.func.value) in ("self", "super")
            if receiver.type is not None:
                values[names[0]] = receiver
            variables = {name: it for name, it in self.variables.items() if is_own and name.startswith("self.")}
            variables[names[0]] = self.variables.get("self", holder) if is_own else holder
            names = names[1:]
        rest = callee.node.args.kwarg.arg if callee.node.args.kwarg else ""
        spread: dict[object, Value] = {}
        for name, given in (*zip(names, node.args, strict=False), *((it.arg, it.value) for it in node.keywords)):
            if name and name in names:
                values[name], variables[name] = self.run[given], self.of(given)
            elif rest:
                spread.update({name: self.run[given]} if name else self.run[given].items or {})
                variables[rest] = variables.get(rest, NO_INFLUENCE) | self.of(given)
        if spread:
            values[rest] = Value(type="dict", items=spread)
        return values, {**dict.fromkeys(names, NO_INFLUENCE), **variables}


def _is_picked(influences: Influences) -> bool:
    """Whether the request chooses it, unlike the stale rows that are cleared away on the side."""
    is_a_row = any(isinstance(it, Itself) for it in influences)
    return is_a_row or (not rows_in(influences) and bool(keys_in(influences) or Asker.PRINCIPAL in influences))


def _change(influences: Influences) -> None:
    for it in influences:
        if isinstance(it, Itself):
            it.row.is_changed = True


def _negated(influences: Influences) -> Influences:
    known = (it for it in meetings_in(influences) if it.passes_if is not None)
    flipped = {it: replace(it, passes_if=not it.passes_if) for it in known}
    return frozenset(flipped.get(it, it) if isinstance(it, Meeting) else it for it in influences)


def _columns(node: ast.expr) -> list[str]:
    """`project` for `row.project.id`, and both attributes of `row.question.project`."""
    if isinstance(node, ast.Call) and len(node.args) == 1 and isinstance(node.func, ast.Name):
        node = node.args[0]
    return [node.attr, *_columns(node.value)] if isinstance(node, ast.Attribute) else []
