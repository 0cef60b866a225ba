"""`yaml.load(text, Loader=yaml.Loader)` becomes `yaml.safe_load(text)`."""

from __future__ import annotations

import ast
import re

import libcst as cst

from review_agent.fixes.calls import argument, concrete_call
from review_agent.fixes.codebase import Codebase
from review_agent.fixes.edits import Declined
from review_agent.fixes.target import Target, code_of

_LOAD = r"yaml\.(?:unsafe_|full_)?load(_all)?"
_STOCK_LOADER = r"yaml\.(?:\w+\.)?C?(?:Unsafe|Full)?Loader"
_NEEDS_TAGS = (
    r"add_(?:multi_)?constructor|add_\w{0,9}resolver|YAMLObject|!!python/|yaml\.dump(?:_all)?\((?!.*SafeDumper)"
)


def load_safely(target: Target) -> None:
    call = target.call
    load, loader = re.fullmatch(_LOAD, target.qualified(call.func)), argument(call, 1, "Loader")
    if not load or not argument(call, 0, "stream"):
        raise Declined("the call is not one of PyYAML's load functions")
    if loader and not re.fullmatch(_STOCK_LOADER, target.qualified(loader)):
        raise Declined("the loader is the project's own")
    if target.codebase.project.memo("yaml tags", lambda: _needs_tags(target.codebase)):
        raise Declined("the project writes, registers or holds tags that the safe loader would refuse")
    if isinstance(loader, ast.Attribute) and loader.attr.startswith("C"):
        # `safe_load` would give up the parser in C, which is many times faster.
        target.replace(loader, f"{target.code(loader.value)}.CSafeLoader")
        return
    old, name = concrete_call(target, call), f"safe_load{load[1] or ''}"
    stream = next(it for it in old.args if it.keyword is None or it.keyword.value == "stream")
    last = old.args[-1]
    if any("#" in code_of(it.comma) for it in old.args[:-1] if isinstance(it.comma, cst.Comma)):
        raise Declined("a comment would be lost")
    owner = f"{target.code(call.func.value)}.{name}" if isinstance(call.func, ast.Attribute) else ""
    kept = stream.with_changes(comma=last.comma, whitespace_after_arg=last.whitespace_after_arg)
    target.replace(call.func, owner or target.spell(f"yaml.{name}"))
    if loader:
        target.replace(call, old.with_changes(args=[kept]))


def _needs_tags(codebase: Codebase) -> bool:
    """Tags are registered for the whole process, so any file counts."""
    documents = (path for path in codebase.snapshot.paths() if path.endswith((".yaml", ".yml")))
    return bool(codebase.paths_matching(_NEEDS_TAGS, "yaml")) or any(
        "!!python/" in codebase.project.text(path) for path in documents
    )
