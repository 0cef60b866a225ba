"""The `match` statement."""

from __future__ import annotations

import ast

from review_agent.python.flow import facts
from review_agent.python.flow.calls import read_attribute
from review_agent.python.flow.containers import element_of
from review_agent.python.flow.definitions import declared_fields
from review_agent.python.flow.frame import Frame, State
from review_agent.python.flow.guards import tested
from review_agent.python.flow.origins import about, derive
from review_agent.python.flow.statements import branch, meet, runs
from review_agent.python.flow.values import Size, Value
from review_agent.python.syntax.module import Class


@runs(ast.Match)
def _match(frame: Frame, node: ast.Match) -> bool:
    subject, start = frame.eval(node.subject), frame.state
    ends: list[State | None] = []
    for case in node.cases:
        frame.state = start.copy()
        matches = _pattern(frame, case.pattern, subject, node.subject)
        if matches is False:
            continue
        if case.guard:
            frame.learn(tested(frame, case.guard).when(True))
        ends.append(branch(frame, frame.state, case.body))
        if matches and not case.guard:
            return meet(frame, *ends)
    return meet(frame, *ends, start)


def _pattern(frame: Frame, pattern: ast.pattern, subject: Value, node: ast.expr) -> bool | None:
    """Bind a pattern's names. True if it surely matches, False if it surely does not."""
    if isinstance(pattern, ast.MatchValue | ast.MatchSingleton):
        wanted = frame.eval(pattern.value).constant if isinstance(pattern, ast.MatchValue) else pattern.value
        frame.learn(about(subject.origins, facts.VALIDATED))
        is_fixed = subject.is_constant and not subject.is_configured and Value(constant=wanted).is_constant
        return subject.constant == wanted if is_fixed else None
    if isinstance(pattern, ast.MatchOr):
        found = [_pattern(frame, choice, subject, node) for choice in pattern.patterns]
        return True if any(found) else None if None in found else False
    if isinstance(pattern, ast.MatchAs):
        if pattern.name:
            frame.state.variables[pattern.name] = subject
        return _pattern(frame, pattern.pattern, subject, node) if pattern.pattern else True
    if isinstance(pattern, ast.MatchClass):
        class_ = frame.eval(pattern.cls)
        if learnt := frame.knowledge.converters.get(class_.name):
            frame.learn(about(subject.origins, learnt))
        fields = declared_fields(frame, class_.type) if isinstance(class_.type, Class) else []
        named = [
            *zip(fields, pattern.patterns, strict=False),
            *zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True),
        ]
        for field, inner in named:
            _pattern(frame, inner, read_attribute(frame, subject, field, node), node)
        for inner in pattern.patterns[len(fields) :]:
            _pattern(frame, inner, subject, node)  # `case str(text)`
        return None
    is_sequence = isinstance(pattern, ast.MatchSequence)
    whole = element_of(frame, subject, node) if is_sequence else subject
    for index, child in enumerate(ast.iter_child_nodes(pattern)):
        if isinstance(child, ast.pattern):
            part = (subject.items or {}).get(index) if is_sequence and subject.size == Size.EXACT else None
            _pattern(frame, child, part or Value(derive(whole.all_origins(), str(index))), node)
    if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
        frame.state.variables[name] = subject
    return None
