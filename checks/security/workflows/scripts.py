"""Follow untrusted contexts through `env:` into the scripts of a workflow or composite action."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import yaml

from .expressions import UNTRUSTED, contexts, expressions

_STRANGERS_WITH_RIGHTS = frozenset(
    {"issues", "issue_comment", "pull_request_target", "discussion", "discussion_comment", "workflow_run"}
)
_WITHOUT_STRANGERS_TEXT = frozenset({"schedule", "workflow_dispatch", "release", "repository_dispatch", "create"})
_SCRIPT_INPUTS = {
    "actions/github-script": ("script",),
    "azure/cli": ("inlinescript",),
    "azure/powershell": ("inlinescript",),
    "appleboy/ssh-action": ("script",),
    "nick-fields/retry": ("command",),
}


@dataclass(frozen=True, slots=True)
class Hop:
    """Columns are UTF-8 offsets, and both are 0 where the expression does not stand on one line as it reads."""

    line: int
    column: int
    end_column: int
    note: str


@dataclass(frozen=True, slots=True)
class Injection:
    context: str
    target: str
    route: tuple[Hop, ...]
    privileged: bool


_Tainted = Mapping[str, tuple[str, tuple[Hop, ...]]]
"""For each `env.name`, the untrusted context that it holds and how that got there."""


def injections(text: str) -> Iterator[Injection]:
    try:
        root = _entries(yaml.compose(text, Loader=yaml.SafeLoader))
    except yaml.YAMLError:
        return  # GitHub runs no part of a file that is not YAML.
    events = _names(root.get("on"))
    if events and events <= _WITHOUT_STRANGERS_TEXT:
        return
    reader = _Reader(text, bool(events & _STRANGERS_WITH_RIGHTS), _fixed_contexts(root.get("on")))
    shared = reader.environment(root, {})
    # An alias can name one job or list of steps any number of times.
    for job in map(_entries, dict.fromkeys([*_entries(root.get("jobs")).values(), root.get("runs")])):
        steps = job.get("steps")
        if isinstance(steps, yaml.SequenceNode):
            of_job = reader.environment(job, shared)
            for step in map(_entries, dict.fromkeys(steps.value)):
                yield from reader.step(step, reader.environment(step, of_job), _asks_who(job) or _asks_who(step))


class _Reader:
    def __init__(self, text: str, privileged: bool, fixed: frozenset[str]) -> None:
        self._fixed = fixed
        self._text = text
        self._privileged = privileged
        self._reported: set[yaml.Node] = set()

    def environment(self, owner: Mapping[str, yaml.Node], outer: _Tainted) -> _Tainted:
        tainted = dict(outer)
        for name, value in _entries(owner.get("env")).items():
            tainted.pop(f"env.{name}", None)
            for context, route in self._untrusted(value, outer, "is put into the environment"):
                tainted.setdefault(f"env.{name}", (context, route))
        return tainted

    def step(self, step: Mapping[str, yaml.Node], tainted: _Tainted, gated: bool) -> Iterator[Injection]:
        uses = step.get("uses")
        action = uses.value.partition("@")[0].lower() if isinstance(uses, yaml.ScalarNode) else ""
        inputs = _entries(step.get("with"))
        scripts = [(step.get("run"), "a shell script")]
        scripts += [(inputs.get(name), f"the script of {action}") for name in _SCRIPT_INPUTS.get(action, ())]
        for script, target in scripts:
            if script is not None and script not in self._reported:
                # All the uses that one script makes of one variable are one defect, with one mend.
                routes: dict[tuple[str, int], tuple[Hop, ...]] = {}
                for context, route in self._untrusted(script, tainted, f"is pasted into {target}"):
                    routes.setdefault((context, route[0].line), route)
                    self._reported.add(script)
                for (context, _), route in routes.items():
                    yield Injection(context, target, route, self._privileged and not gated)

    def _untrusted(self, node: yaml.Node, tainted: _Tainted, fate: str) -> Iterator[tuple[str, tuple[Hop, ...]]]:
        if not isinstance(node, yaml.ScalarNode):
            return
        position = node.start_mark.index
        searched = 0
        for expression in expressions(node.value):
            # Quoting and folding change the text, but not the order of the opening braces.
            for _ in range(node.value.count("${{", searched, expression.start()) + 1):
                position = max(position, self._text.find("${{", position, node.end_mark.index) + 1)
            searched = expression.start() + 1
            for context in contexts(expression[1]):
                if (context.is_untrusted and context.path not in self._fixed) or context.path in tainted:
                    origin, route = tainted.get(context.path, (context.path, ()))
                    yield origin, (*route, self._hop(position - 1, expression[0], f"`{origin}` {fate}"))
                    break

    def _hop(self, position: int, expression: str, note: str) -> Hop:
        line = self._text.count("\n", 0, position) + 1
        if "\n" in expression or not self._text.startswith(expression, position):
            return Hop(line, 0, 0, note)
        column = len(self._text[self._text.rfind("\n", 0, position) + 1 : position].encode("utf-8", "replace"))
        return Hop(line, column, column + len(expression.encode("utf-8", "replace")), note)


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """A mapping's values by key in lower case, since GitHub ignores the case of inputs and variables."""
    if not isinstance(node, yaml.MappingNode):
        return {}
    return {key.value.lower(): value for key, value in node.value if isinstance(key, yaml.ScalarNode)}


def _names(node: yaml.Node | None) -> set[str]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return {item.value for item in items if isinstance(item, yaml.ScalarNode)} | _entries(node).keys()


def _fixed_contexts(events: yaml.Node | None) -> frozenset[str]:
    """A filter that names the branches in full leaves a stranger no choice of name, and another event none."""
    triggers = _names(events)
    if triggers and triggers.isdisjoint({"workflow_run", "workflow_call"}):
        return frozenset(path for path in UNTRUSTED if path.startswith("github.event.workflow_run."))
    branches = _entries(_entries(events).get("workflow_run")).get("branches")
    names = _names(branches)
    if names and not any("*" in name for name in names):
        return frozenset({"github.event.workflow_run.head_branch"})
    return frozenset()


def _asks_who(owner: Mapping[str, yaml.Node]) -> bool:
    """Whether its condition looks at who caused the event, and so may keep strangers out."""
    condition = owner.get("if")
    who = r"author_association|actor\b|\.login|head_repository|head\.repo|workflow_run\.event"
    return isinstance(condition, yaml.ScalarNode) and bool(re.search(who, condition.value))
