"""Calls: of the project's own functions through their summaries, and of everything else by the tables."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Sequence

from review_agent.flow.attributes import BUILT_IN, RECEIVER, attribute, member, remote
from review_agent.flow.containers import element_of
from review_agent.flow.definitions import annotated, is_enum
from review_agent.flow.events import COSTS, Call
from review_agent.flow.expressions import closure
from review_agent.flow.facts import VALIDATED
from review_agent.flow.frame import Frame, evaluates
from review_agent.flow.methods import builtin_method
from review_agent.flow.origins import LOOP, SLOT, Place
from review_agent.flow.outside import emit_sinks, library_call, opaque_call
from review_agent.flow.stores import mutate, note_binding
from review_agent.flow.summaries import Binding, is_telling
from review_agent.flow.values import (
    NO_CONSTANT,
    NOTHING,
    Instance,
    Modelled,
    Routine,
    Size,
    Value,
    bounded,
    constant,
    join_all,
    made_safe,
    refined,
    sequence,
)
from review_agent.semantic.module import Class, Function, FunctionNode
from review_agent.semantic.scope import dotted, last_name

_REMOTE_COST, _NEAR_COST, _FAR_COST = 1, 3, 9
"""Of a call that carries remote input; of one to a short function or from a loop or coroutine; of any other."""
_SHORT_FUNCTION = 10
_MOST_NAMESAKES = 3
_CACHED = re.compile(r"cache|memoi[sz]|memo\b", re.IGNORECASE)
_DEFERRED = frozenset({"sync_to_async", "database_sync_to_async", "run_on_executor", "threaded"})
_COMMON_METHODS = frozenset({*dir(dict), *dir(str), *dir(list), "filter", "write", "read", "save", "first", "all"})


@evaluates(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    return attribute(frame, frame.eval(node.value), node.attr, node, _call_property)


def read_attribute(frame: Frame, value: Value, name: str, node: ast.expr) -> Value:
    return attribute(frame, value, name, node, _call_property)


def _call_property(frame: Frame, node: ast.expr, getter: Value) -> Value:
    return call_value(frame, ast.copy_location(ast.Call(node, [], []), node), getter, [])


def call_value(frame: Frame, node: ast.Call, callee: Value, arguments: Sequence[Value]) -> Value:
    return _dispatch(frame, Call(node, callee.name, last_name(node.func), None, arguments, {}), callee)


def call_method(frame: Frame, call: Call, method: Routine, receiver: Value) -> Value:
    return _invoke(frame, call, method, Value(items={RECEIVER: receiver}))


@evaluates(ast.Call)
def _call(frame: Frame, node: ast.Call) -> Value:
    awaited, func = frame.awaited is node, node.func
    if not isinstance(func, ast.Attribute):
        callee = frame.eval(func)
        call = _with_arguments(frame, Call(node, callee.name, last_name(func), None, (), {}, awaited=awaited))
        if call.name == "builtins.getattr" and len(call.arguments) > 1 and (name := call.arguments[1].string):
            found = attribute(frame, call.first, name, node, _call_property)
            return join_all([found, *call.arguments[2:]])
        return _dispatch(frame, call, callee)
    is_super = isinstance(func.value, ast.Call) and dotted(func.value.func) == "super"
    frame.callee_owner = func.value
    receiver = _own_receiver(frame) if is_super else frame.eval(func.value)
    call = _with_arguments(frame, Call(node, "", func.attr, receiver, (), {}, awaited=awaited, is_super=is_super))
    frame.callee = func
    type_ = receiver.type
    if is_super and isinstance(type_, Instance | Class):
        return _dispatch(frame, call, member(frame, receiver, func.attr, func, _call_property, frame.owner))
    if isinstance(type_, Modelled):
        return type_.method(frame, call) or opaque_call(frame, call)
    if receiver.items and f".{func.attr}" in receiver.items:
        return _dispatch(frame, call, receiver.items[f".{func.attr}"])
    if isinstance(type_, str) and type_ not in BUILT_IN:
        call.name = frame.knowledge.canonical(f"{type_}.{func.attr}")
        if call.name in frame.knowledge.names or not (
            receiver.origins or type_.rpartition(".")[0] in frame.knowledge.holders
        ):
            return library_call(frame, call)
        if not receiver.origins:
            call.name, call.receiver = "", frame.unknown(func.value)
    elif type_ is not None and not isinstance(type_, str):
        return _dispatch(frame, call, attribute(frame, receiver, func.attr, func, _call_property))
    return _untyped_method(frame, call)


def _own_receiver(frame: Frame) -> Value:
    arguments = frame.function.node.args.args if frame.function else []
    return frame.state.variables.get(arguments[0].arg, NOTHING) if arguments else NOTHING


def _with_arguments(frame: Frame, call: Call) -> Call:
    arguments: list[Value] = []
    keywords: dict[str, Value] = {}
    more: list[Value] = []
    for node in call.node.args:
        value = frame.eval(node.value if isinstance(node, ast.Starred) else node)
        if not isinstance(node, ast.Starred):
            (more or arguments).append(value)
        elif value.size == Size.EXACT and not more:
            arguments += (value.items or {}).values()
        else:
            more.append(element_of(frame, value, node.value))
    for keyword in call.node.keywords:
        value = frame.eval(keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
            note_binding(frame, call.node, keyword.arg, value)
        else:
            keywords.update({key: item for key, item in (value.items or {}).items() if isinstance(key, str)})
            if value.size > Size.FEW or value.element:
                call.more_keywords = value.element or Value(value.origins)
    call.arguments, call.keywords, call.more_arguments = arguments, keywords, join_all(more) if more else None
    return call


def _dispatch(frame: Frame, call: Call, callee: Value) -> Value:
    type_ = callee.type
    if isinstance(type_, Routine):
        return _invoke(frame, call, type_, callee)
    if isinstance(type_, Class):
        return _construct(frame, call, type_)
    if isinstance(type_, Instance) and isinstance(frame.project.class_member(type_.class_, "__call__"), Function):
        return _dispatch(frame, call, member(frame, callee, "__call__", call.node, _call_property))
    if isinstance(type_, Modelled):
        call.method, call.receiver = "__call__", callee
        return type_.method(frame, call) or opaque_call(frame, call)
    if isinstance(type_, str) and type_ not in BUILT_IN:
        call.name = type_
        return library_call(frame, call)
    if callee.is_remote and callee.origins[:1] and callee.origins[0].place.node is call.node.func:
        # An inherited source such as `self.get_argument("name")`.
        call.method, call.receiver = "get", callee
    elif callee.is_remote and call.receiver is None:
        return Value(callee.origins)
    call.name = ""
    return _untyped_method(frame, call) if call.receiver else opaque_call(frame, call)


def _untyped_method(frame: Frame, call: Call) -> Value:
    receiver = call.receiver or NOTHING
    wildcard = f"*.{call.method}"
    if receiver.name not in BUILT_IN:
        if wildcard in frame.knowledge.sources:
            return remote(frame, wildcard, call.node)
        emit_sinks(frame, call, wildcard)
        if (model := frame.knowledge.calls.get(wildcard)) and (result := model(frame, call)):
            return result
    if result := builtin_method(frame, call, receiver):
        return result
    is_hot = any(value.is_remote for value in call.inputs())
    if is_hot and receiver.type is None and not receiver.is_remote and (methods := _namesakes(frame, call.method)):
        return join_all(
            _invoke(frame, call, Routine.of(method), Value(items={RECEIVER: receiver._replace(type=Instance(owner))}))
            for owner, method in methods
        )
    return opaque_call(frame, call)


def _namesakes(frame: Frame, name: str) -> list[tuple[Class, Function]]:
    """The few methods of that name in this module and in those that it imports."""

    def find() -> list[tuple[Class, Function]]:
        project, paths = frame.project, {frame.module.path: None}
        for target in project.imports_of(frame.module):
            for imported in (f"{target.module}.{target.name}".strip("."), target.module):
                location = project.layout.locate(frame.module.path, imported, target.level)
                if location is not None and (path := project.layout.file_of(location)):
                    paths[path] = None
        modules = [project.module(path) for path in paths if f"def {name}(" in project.text(path)]
        functions = [function for module in modules if module for function in module.functions]
        return [(function.owner, function) for function in functions if function.owner and function.name == name]

    found = [] if name in _COMMON_METHODS else frame.project.memo(("namesakes", frame.module, name), find)
    return found if len(found) <= _MOST_NAMESAKES else []


def _construct(frame: Frame, call: Call, class_: Class) -> Value:
    if is_enum(frame, class_):
        return made_safe(call.first, VALIDATED)
    instance = Value(type=Instance(class_))
    for base in frame.project.outside_bases(class_):
        call.name, call.receiver = frame.knowledge.canonical(base), instance
        if (model := frame.knowledge.calls.get(f"{call.name}.__init__")) and (result := model(frame, call)):
            return result
    call.receiver = None
    if class_.name.endswith(("Error", "Exception", "Warning")):
        return instance
    initialiser = frame.project.class_member(class_, "__init__")
    if isinstance(initialiser, Function):
        # What any instance holds is known from its class, so only a telling argument is worth following.
        if not (_counts_costs(frame, initialiser.node) or any(map(is_telling, call.inputs()))):
            return Value(opaque_call(frame, call).origins, instance.type)
        return _invoke(frame, call, Routine.of(initialiser), Value(items={RECEIVER: instance}), constructs=True)
    for base in frame.project.outside_bases(class_):
        emit_sinks(frame, call, frame.knowledge.canonical(base))
    bindings = frame.project.scope(class_.node).bindings
    declared = [name for name, found in bindings.items() if isinstance(found[0], ast.AnnAssign)]
    fields = {**dict(zip(declared, call.arguments, strict=False)), **call.keywords}
    items: dict[Hashable, Value] = {f".{name}": bounded(value) for name, value in fields.items()}
    call.receiver = None
    return Value(
        call.more_keywords.origins if call.more_keywords else opaque_call(frame, call).origins,
        instance.type,
        items=items,
    )


def _invoke(frame: Frame, call: Call, routine: Routine, callee: Value, constructs: bool = False) -> Value:
    node, captured = routine.node, dict(callee.items or {})
    receiver = captured.pop(RECEIVER, None)
    if frame.knowledge.team_names and (name := _team_name(frame, routine)):
        given = _bind(frame, call, routine, receiver)
        call.name, call.keywords = name, given
        call.arguments = list(given.values())[receiver is not None :]
        return library_call(frame, call)
    is_recursive = frame.function is not None and node is frame.function.node and not frame.is_root
    if is_recursive or not frame.engine.may_enter(frame, routine) or _is_abstract(node):
        result = opaque_call(frame, call)
        return result._replace(type=receiver.type) if constructs and receiver else _as_declared(frame, routine, result)
    if node in frame.closures:
        captured = dict(closure(frame, routine).items or {})
    given = _bind(frame, call, routine, receiver)
    arguments = {**{str(name): value for name, value in captured.items()}, **given}
    length = _length(node)
    arguments = {name: refined(value, frame.state.known) for name, value in arguments.items()}
    binding = Binding(routine, arguments, Place(frame.module, call.node), _longest_string(length))
    counts_costs = _counts_costs(frame, node)
    cost = _REMOTE_COST if binding.is_hot else _NEAR_COST if counts_costs or length <= _SHORT_FUNCTION else _FAR_COST
    budget = max(0, frame.budget - cost)
    counts_costs &= budget > 0
    summary = frame.project.memo(
        (routine, budget, counts_costs, binding.key),
        lambda: frame.engine.run(routine, budget, binding.parameters, counts_costs),
    )
    decorators = [] if isinstance(node, ast.Lambda) else [last_name(it) for it in node.decorator_list]
    is_deferred, is_cached = (
        not _DEFERRED.isdisjoint(decorators),
        summary.events and _is_cached(routine, decorators, receiver),
    )
    for event in summary.events:
        # A cache saves a query, but a miss still blocks.
        if event.kind not in COSTS or not (is_deferred or (is_cached and event.kind != "blocking")):
            frame.record(binding.event(event))
    frame.learn(binding.known(summary.known))
    frame.is_stopped |= not summary.returns and not decorators
    mutated = {name: binding.value(value) for name, value in summary.mutated.items() if name in arguments}
    if constructs and receiver:
        return mutated.get(next(iter(given), ""), receiver)
    for name, value in mutated.items():
        _write_back(frame, call, routine, name, given.get(name), value, receiver is not None)
    result = binding.value(summary.result)
    if any(name.endswith("contextmanager") for name in decorators):
        result = result.element or NOTHING
    if receiver and not result.string:
        result = result._replace(constant=NO_CONSTANT)  # A subclass may answer differently.
    return _as_declared(frame, routine, result)


def _length(node: FunctionNode | ast.Lambda) -> int:
    """In lines, without the signature and the docstring."""
    if isinstance(node, ast.Lambda):
        return 1
    first = node.body[len(node.body) > 1 and ast.get_docstring(node, clean=False) is not None]
    return (node.end_lineno or 0) - first.lineno + 1


def _longest_string(length: int) -> int:
    """Each constant makes a summary of its own, so only small functions are told of them."""
    return 2000 if length <= 3 else 60 if length <= _SHORT_FUNCTION else -1


def _counts_costs(frame: Frame, callee: ast.AST) -> bool:
    if frame.is_free:
        return False
    is_coroutine = frame.function is not None and isinstance(frame.function.node, ast.AsyncFunctionDef)
    may_block = is_coroutine and not isinstance(callee, ast.AsyncFunctionDef)
    return frame.counts_costs or may_block or any(loop.over and not loop.is_bounded for loop in frame.loops)


def _is_cached(routine: Routine, decorators: list[str], receiver: Value | None) -> bool:
    """Whether a function's costs are paid only once. A cached property is still paid once per object."""
    is_one_of_many = receiver and any(origin.kind in (LOOP, SLOT) for origin in receiver.origins)
    if any(_CACHED.search(name) and not ("property" in name and is_one_of_many) for name in decorators):
        return True
    body = routine.node.body
    lines = routine.module.lines[body[0].lineno - 1 : routine.node.end_lineno] if isinstance(body, list) else []
    return any(_CACHED.search(line.partition("#")[0]) for line in lines)


def _as_declared(frame: Frame, routine: Routine, result: Value) -> Value:
    returns = getattr(routine.node, "returns", None)
    return annotated(frame, returns, result, routine.module) if returns and result.type is None else result


def _is_abstract(node: ast.AST) -> bool:
    if isinstance(node, ast.Lambda):
        return False
    body = [statement for statement in getattr(node, "body", ()) if not isinstance(statement, ast.Pass)]
    body = [it for it in body if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))]
    if len(body) == 1 and isinstance(body[0], ast.Raise) and body[0].exc:
        return last_name(body[0].exc).startswith("NotImplemented")
    return not body


def _team_name(frame: Frame, routine: Routine) -> str:
    if routine.function is None or isinstance(routine.node, ast.Lambda):
        return ""
    module = routine.module.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    qualified = f".{module}.{routine.function.qualname}"
    return next((name for name in frame.knowledge.team_names if qualified.endswith(f".{name}")), "")


def _bind(frame: Frame, call: Call, routine: Routine, receiver: Value | None) -> dict[str, Value]:
    """Each parameter's value at this call."""
    signature = routine.node.args
    names = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
    positional = [receiver, *call.arguments] if receiver else list(call.arguments)
    keywords = dict(call.keywords)
    defaults: dict[str, ast.expr | None] = dict(zip(names[::-1], signature.defaults[::-1], strict=False))
    defaults |= {argument.arg: node for argument, node in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)}
    bound = dict(zip(names, positional, strict=False))
    for name in (*names[len(positional) :], *(argument.arg for argument in signature.kwonlyargs)):
        spread = call.more_keywords or call.more_arguments
        bound[name] = keywords.pop(name) if name in keywords else spread or _default(frame, routine, defaults.get(name))
    if frame.is_root:
        for name, value in bound.items():
            note_binding(frame, call.node, name, value)
    if signature.vararg:
        rest = sequence("tuple", positional[len(names) :])
        more = call.more_arguments
        bound[signature.vararg.arg] = rest._replace(element=more, size=Size.UNKNOWN) if more else rest
    if signature.kwarg:
        size = Size.UNKNOWN if call.more_keywords else Size.EXACT
        items: dict[Hashable, Value] = dict(keywords.items())
        bound[signature.kwarg.arg] = Value(type="dict", items=items, element=call.more_keywords, size=size)
    return bound


def _default(frame: Frame, routine: Routine, node: ast.expr | None) -> Value:
    if isinstance(node, ast.Constant) and node.value is not ...:
        return constant(node.value)
    symbol = frame.project.resolve(routine.module, node) if node else None
    if isinstance(symbol, str):
        return Value(type=frame.knowledge.canonical(symbol))
    return Value(type=symbol) if isinstance(symbol, Class) else NOTHING


def _write_back(
    frame: Frame, call: Call, routine: Routine, name: str, before: Value | None, after: Value, is_bound: bool
) -> None:
    """Carry a callee's changes to an argument back to the caller's name for it."""
    if before is None:
        if routine.node in frame.closures:
            frame.state.variables[name] = after
        return
    func = call.node.func
    own = func.value if isinstance(func, ast.Attribute) else None
    if isinstance(own, ast.Call) and frame.function and frame.function.node.args.args:
        own = ast.Name(frame.function.node.args.args[0].arg) if dotted(own.func) == "super" else None
    nodes = [own, *call.node.args] if is_bound else list(call.node.args)
    names = [argument.arg for argument in (*routine.node.args.posonlyargs, *routine.node.args.args)]
    targets = {**dict(zip(names, nodes, strict=False)), **{it.arg: it.value for it in call.node.keywords if it.arg}}
    if target := targets.get(name):
        if isinstance(before.type, Instance):
            after = before._replace(items={**(before.items or {}), **(after.items or {})})
        mutate(frame, target, after)
