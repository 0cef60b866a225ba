"""Python's built-in functions and the standard collections."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable

from review_agent.rule.tables import (
    ELEMENT,
    NOTHING,
    Call,
    Frame,
    Library,
    Modelled,
    Rebuild,
    Routine,
    Sink,
    Size,
    Sort,
    Source,
    Value,
    about,
    as_text,
    call_value,
    collected,
    constant,
    derive,
    dotted,
    element_of,
    enter_loop,
    facts,
    is_within,
    join_all,
    last_name,
    merge,
    note_walk,
    origins_of,
    refined,
    sequence,
    size_of,
    verdict,
    whole_of,
)

_FEW = 12
_FROZEN = frozenset({"frozenset", "sum", "min", "max"})
_NUMBERS = frozenset({"int", "float", "bool", "Decimal", "UUID"})


def _node(call: Call, position: int = 0) -> ast.expr:
    return call.node.args[position] if position < len(call.node.args) else call.node


def _collection(type_: str) -> Callable[[Frame, Call], Value]:
    def model(frame: Frame, call: Call) -> Value:
        if not call.arguments:
            return sequence(type_, ())
        if isinstance(call.first.type, Modelled) and (
            kept := call.first.type.used(frame, call.first, type_, call.node)
        ):
            return kept
        return collected(frame, call.first, type_, _node(call))

    return model


def _whole(model: Callable[[Frame, Call], Value]) -> Callable[[Frame, Call], Value]:
    """For a function that reads all of its one argument."""

    def walking(frame: Frame, call: Call) -> Value:
        # A queryset runs a query instead, and a sort in the loop itself is told of as a sort.
        is_told = isinstance(call.first.type, Modelled) or (call.method == "sorted" and frame.is_root)
        if len(call.node.args) == 1 and not is_told:
            note_walk(frame, call.node, _node(call), call.first, call.method in _FROZEN)
        return model(frame, call)

    return walking


def _keyed(frame: Frame, call: Call) -> Value:
    """An element of the first argument, after a `key=` function has been called for each."""
    if (key := call.keywords.get("key")) and isinstance(key.type, Routine):
        loop, outer = enter_loop(frame, call.node, _node(call), call.first), frame.loops
        frame.loops = (*outer, loop)
        call_value(frame, call.node, key, [loop.element])
        frame.loops = outer
        return loop.element
    return element_of(frame, call.first, _node(call))


def _reordered(frame: Frame, call: Call) -> Value:
    if call.method == "sorted":
        frame.emit(Sort(dotted(_node(call))), call.node, call.first)
    element = _keyed(frame, call)
    size = max(size_of(frame, call.first, _node(call)), Size.FEW)
    return Value(type="list" if call.method == "sorted" else "iterator", element=element, size=size)


def _dictionary(frame: Frame, call: Call) -> Value:
    items: dict[Hashable, Value] = dict(call.keywords.items())
    if call.method == "defaultdict":
        made = call.first.name.removeprefix("builtins.")
        return Value(type="dict", element=Value(type=made) if made in ("list", "set") else None)
    if not call.arguments:
        size = Size.UNKNOWN if call.more_keywords else Size.EXACT
        return Value(type="dict", items=items, element=call.more_keywords, size=size)
    if call.first.type == "dict":
        return call.first._replace(items={**(call.first.items or {}), **items})
    element_of(frame, call.first, _node(call))
    return Value(call.first.all_origins(), "dict", items=items)


def _length(frame: Frame, call: Call) -> Value:
    subject = call.first
    if isinstance(subject.type, Modelled):
        subject.type.used(frame, subject, "len", _node(call))
    if isinstance(subject.constant, str | bytes):
        return constant(len(subject.constant))
    size = size_of(frame, subject, _node(call))
    return Value(derive(subject.all_origins(), "len", facts.HARMLESS), "number", size=max(size, Size.FEW))


def _range(frame: Frame, call: Call) -> Value:
    bounds = [argument.constant for argument in call.arguments]
    is_short = all(isinstance(bound, int) and abs(bound) <= _FEW for bound in bounds)
    is_short |= all(argument.is_constant or argument.size <= Size.FEW for argument in call.arguments) and not all(
        argument.is_constant for argument in call.arguments
    )
    # A step walks in batches, and a count that is not a length counts attempts or pages.
    is_batched = len(bounds) == 3 and bounds[2] not in (1, -1)
    origins = derive(origins_of(call.arguments), "#", facts.HARMLESS)
    size = Size.FEW if is_short or is_batched or not origins else Size.UNKNOWN
    return Value(type="iterator", element=Value(origins, "number"), size=size)


def _paired(frame: Frame, call: Call) -> Value:
    sources = call.arguments[:1] if call.method == "enumerate" else call.arguments
    parts = [element_of(frame, source, _node(call, index)) for index, source in enumerate(sources)]
    sizes = [size_of(frame, source, _node(call, index)) for index, source in enumerate(sources)]
    element = sequence("tuple", [Value(type="number"), *parts] if call.method == "enumerate" else parts)
    return Value(type="iterator", element=element, size=max(min(sizes, default=Size.UNKNOWN), Size.FEW))


def _chained(frame: Frame, call: Call) -> Value:
    sources = call.arguments[: 1 if call.method == "islice" else None]
    parts = [element_of(frame, source, call.node) for source in sources]
    size = max([Size.FEW, *(size_of(frame, source, call.node) for source in sources)])
    return Value(type="iterator", element=join_all(parts), size=size)


def _filtered(frame: Frame, call: Call) -> Value:
    """What the test shows of an element holds for each that is kept."""
    source = call.argument(1) or NOTHING
    element = element_of(frame, source, call.node)
    if element.is_remote and call.first.type is not None:
        element = refined(element, call_value(frame, call.node, call.first, [element]).when(True))
    return Value(type="iterator", element=element, size=max(size_of(frame, source, call.node), Size.FEW))


def _character_test(frame: Frame, call: Call) -> Value:
    return verdict(call.first.origins, about(call.first.origins, facts.VALIDATED))


def _mapped(frame: Frame, call: Call) -> Value | None:
    if len(call.arguments) != 2:
        return None
    loop, outer = enter_loop(frame, call.node, _node(call, 1), call.arguments[1]), frame.loops
    frame.loops = (*outer, loop)
    element = call_value(frame, call.node, call.first, [loop.element])
    frame.loops = outer
    return Value(type="iterator", element=element, size=max(loop.over.size if loop.over else Size.UNKNOWN, Size.FEW))


def _one_element(frame: Frame, call: Call) -> Value:
    if call.method != "next" and len(call.arguments) > 1:
        return join_all(call.arguments)._replace(constant=NOTHING.constant)
    found = join_all([_keyed(frame, call), *call.arguments[1:]])
    return found._replace(constant=NOTHING.constant)


def _quantifier(frame: Frame, call: Call) -> Value:
    """What `all` shows of each element, or a false `any` does, it shows of the collection."""
    element = element_of(frame, call.first, _node(call))
    is_all = call.method == "all"
    shown = {whole_of(key, ELEMENT): learnt for key, learnt in element.when(is_all).items()} if element.outcomes else {}
    some = element.when(True) if element.outcomes and not is_all else {}
    for generator in getattr(_node(call), "generators", ()) if some else ():
        # That one element passes says nothing of the others.
        walked = [origin.key for origin in frame.quietly(generator.iter).all_origins()]
        some = {key: learnt for key, learnt in some.items() if not any(is_within(key, it) for it in walked)}
    return verdict(element.origins, shown if is_all else some, None if is_all else shown)


def _is_instance(frame: Frame, call: Call) -> Value:
    node = _node(call, 1)
    names = {last_name(part) for part in (node.elts if isinstance(node, ast.Tuple) else [node])}
    if isinstance(call.first.type, Modelled) and names <= {"dict", "Dict", "Mapping", "str", "bytes"}:
        return constant(False)
    learnt = facts.VALIDATED if names <= _NUMBERS else facts.safe_for("nosql") if names == {"str"} else facts.NONE
    return verdict(call.first.origins, about(call.first.origins, learnt))


def _text(frame: Frame, call: Call) -> Value:
    value = as_text(frame, call.first, call.node.args[0]) if call.node.args else call.first
    if call.method == "str" and value.is_constant and not isinstance(value.constant, bytes):
        return constant(str(value.constant))
    if call.method == "bytes" and value.string is not None:
        return constant(value.string.encode("latin-1", "replace"))
    origins = tuple(origin.knowing(frozenset({"nosql"})) for origin in value.all_origins())
    return Value(origins, "bytes" if call.method == "bytes" else "str", text=value.text)


def _truth(frame: Frame, call: Call) -> Value:
    if isinstance(call.first.type, Modelled):
        call.first.type.used(frame, call.first, "truth", _node(call))
    return verdict(call.first.origins, call.first.when(True), call.first.when(False))


def _any_attribute(frame: Frame, call: Call) -> Value:
    return Value(merge(derive(call.first.origins, "attribute"), derive(call.origins(), "key", facts.HARMLESS)))


def _total(frame: Frame, call: Call) -> Value:
    element = element_of(frame, call.first, _node(call))
    if len(call.arguments) == 2 and call.arguments[1].type in ("list", "tuple"):
        frame.emit(Rebuild(), call.node, call.first._replace(size=size_of(frame, call.first, _node(call))), call)
        return Value(element.all_origins(), "list")
    return Value(derive(element.all_origins(), "#", facts.HARMLESS), "number")


def _has_own_namespace(call: Call) -> bool:
    """As a loader or a console gives it. Whoever takes `__builtins__` away expects code from a stranger."""
    if len(call.node.args) < 2 or any("__builtins__" in (it.items or ()) for it in call.arguments[1:]):
        return False
    return call.method == "exec" or any(isinstance(node, ast.Attribute) for node in call.node.args[1:])


BUILTINS = Library(
    modules="builtins",
    aliases={"six.moves.builtins __builtin__": "builtins"},
    returns={"sys.exit os._exit builtins.{exit,quit}": "never", "builtins.{int,float,ord,abs,round,hash,id}": "number"},
    signs="startswith isalnum isidentifier fullmatch realpath is_relative_to commonpath urlparse urlsplit escape quote",
    conventions={
        "class attribute": "__name__ __qualname__",
        "property": "property",
        "enum": "Enum Flag",
        "number type": "int float bool Decimal UUID datetime date timedelta Literal",
        "address type": "IPv4Address IPv6Address IPv4Network IPv6Network",
        "type wrapper": "Optional Union Annotated Final ClassVar Required NotRequired",
    },
    gives={"builtins.input": Source.FILE},
    passes="builtins.{repr,ascii,format,memoryview,chr,vars} textwrap.{dedent,indent} unicodedata.normalize",
    trusted="builtins.{type,id,hash,hasattr,callable,issubclass,object,dir}",
    sanitisers={"builtins.{ord,hex,oct,bin,abs,round,divmod,pow}": "all"},
    converters={
        "builtins.{int,float} decimal.Decimal uuid.UUID datetime.{datetime,date}.{strptime,fromisoformat}": "all"
    },
    sinks=(
        Sink(
            "code",
            "builtins.{eval,exec} code.InteractiveInterpreter.runsource",
            "0 source",
            lambda call: not _has_own_namespace(call),
        ),
        Sink("code", "builtins.{eval,exec}", "0 source", _has_own_namespace, detail="own namespace"),
    ),
    calls={
        "builtins.list": _whole(_collection("list")),
        "builtins.tuple": _whole(_collection("tuple")),
        "builtins.{set,frozenset}": _whole(_collection("set")),
        "collections.deque": _collection("deque"),
        "builtins.sorted": _whole(_reordered),
        "builtins.{reversed,iter}": _reordered,
        "builtins.dict collections.{OrderedDict,defaultdict,Counter}": _whole(_dictionary),
        "builtins.len": _length,
        "builtins.range": _range,
        "builtins.{enumerate,zip}": _paired,
        "itertools.{chain,islice}": _chained,
        "builtins.filter": _filtered,
        "builtins.str.is{alnum,alpha,digit,decimal,numeric,identifier}": _character_test,
        "builtins.map": _mapped,
        "builtins.next": _one_element,
        "builtins.{min,max}": _whole(_one_element),
        "builtins.{all,any}": _quantifier,
        "builtins.isinstance": _is_instance,
        "builtins.{str,bytes}": _text,
        "builtins.bytearray": lambda frame, call: Value(call.origins(), "bytearray"),
        "builtins.bool": _truth,
        "builtins.getattr": _any_attribute,
        "builtins.sum": _whole(_total),
        "builtins.compile copy.{copy,deepcopy} contextlib.closing tqdm.tqdm": lambda frame, call: call.first,
        "typing.cast": lambda frame, call: call.argument(1),
    },
)
