"""Offer the model's code as a patch, if it stays within what the model saw and passes the check."""

from __future__ import annotations

import ast
import unicodedata
from collections.abc import Sequence

from review_agent.core.review import Edit, Finding, Fix
from review_agent.errors import Unreadable
from review_agent.fixes.checking import Checker
from review_agent.llm.evidence import Listing
from review_agent.llm.privacy import Privacy
from review_agent.llm.replies import FindingAdvice
from review_agent.python.syntax.module import Module
from review_agent.workspace import Workspace
from review_agent.workspace.suppression import Markers

_LONGEST_PATCH = 8_000
_SHORTEST_MASK = "***"


def checked_patch(
    workspace: Workspace, privacy: Privacy, finding: Finding, shown: Listing, advice: FindingAdvice
) -> Fix | None:
    path, first, last = advice.path, advice.first_line, advice.last_line
    seen = shown.get(path, {})
    code = advice.code.replace("\r\n", "\n").strip("\n") + "\n"
    if first not in seen or last not in seen or first > last or not _is_plain("\n".join([*advice.imports, code])):
        return None
    try:
        lines = workspace.head_files.text(path).split("\n")
        # A line that was masked, clipped or not shown would be overwritten by a guess.
        if any(seen.get(number) != lines[number - 1].removesuffix("\r") for number in range(first, last + 1)):
            return None
        edits = [*_imports(workspace.head_files.module(path), advice.imports, first), Edit(path, first, last, code)]
    except (Unreadable, SyntaxError, RecursionError, MemoryError):  # The last two are how `ast` refuses deep nesting.
        return None
    if any(privacy.code(edit.text) != edit.text for edit in edits):
        return None
    fix = Checker(workspace).check(finding, edits, "model")
    return fix if fix and fix.edits else None


def _is_plain(code: str) -> bool:
    """No mask, nothing that a reader of the patch cannot see, and no comment that hides a finding."""
    return (
        len(code) <= _LONGEST_PATCH
        and _SHORTEST_MASK not in code
        and all(each in "\t\n" or unicodedata.category(each) not in ("Cc", "Cf", "Cs", "Zl", "Zp") for each in code)
        and not Markers(code, python=False).all
    )


def _imports(module: Module, wanted: Sequence[str], before: int) -> list[Edit]:
    """Those that are missing, after the imports at the top of the file. Raises `SyntaxError` for other code."""
    statements = ast.parse("\n".join(statement.strip() for statement in wanted)).body
    if not all(isinstance(node, ast.Import | ast.ImportFrom) for node in statements):
        raise SyntaxError("not an import")
    body = module.tree.body
    after, present = (body[0].lineno - 1 if body else 0), set()
    for node in body:
        is_docstring = node is body[0] and ast.get_docstring(module.tree) is not None
        if not is_docstring and not isinstance(node, ast.Import | ast.ImportFrom):
            if node is body[0]:
                after = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
            break
        after = node.end_lineno or node.lineno
        present.add(ast.unparse(node))
    missing = [text for text in dict.fromkeys(map(ast.unparse, statements)) if text not in present]
    line = min(after + 1, before)
    return [Edit(module.path, line, line - 1, "".join(f"{text}\n" for text in missing))] if missing else []
