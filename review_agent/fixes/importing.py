"""Add imports to a module, where an import sorter would put them, and drop those that a fix leaves unused."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import libcst as cst

from review_agent.fixes.edits import Declined
from review_agent.fixes.names import Import
from review_agent.fixes.target import Source, Splice, code_of

Statement = ast.Import | ast.ImportFrom


def import_splices(source: Source, imports: Iterable[Import]) -> Iterator[Splice]:
    block = _leading_imports(source.module.tree)
    added: dict[int, list[tuple[Import, str]]] = {}
    for (module, is_from), group in groupby(sorted(set(imports)), lambda it: (it.module, bool(it.member))):
        members = [it.member for it in group]
        same = [it for it in block if isinstance(it, ast.ImportFrom) and (it.module, it.level) == (module, 0)]
        if is_from and same and same[0].names[0].name != "*":
            yield _extended(source, same[0], members)
        else:
            wanted = Import(module, members[0])
            text = f"from {module} import {', '.join(members)}\n" if is_from else f"import {module}\n"
            added.setdefault(_line_for(source, block, wanted), []).append((wanted, text))
    lines = source.module.lines
    for line, entries in added.items():
        entries.sort(key=lambda entry: _order(entry[0]))
        sections = groupby(entries, lambda entry: entry[0].is_standard)
        text = "\n".join("".join(row for _, row in rows) for _, rows in sections)
        above, below = _spacing(source, block, line, entries[0][0], entries[-1][0])
        offset = sum(map(len, lines[: line - 1])) + line - 1
        yield Splice(offset, offset, "\n" * above + text + "\n" * below)


def without_orphans(source: Source, text: str) -> str:
    """Drop `import random` from the rewritten text if its last use is gone, and no other file may reach it here."""
    stem = posixpath.basename(source.module.path).removesuffix(".py")
    for statement in source.module.tree.body:
        if not isinstance(statement, Statement) or len(statement.names) > 1 or not _as_import(statement).is_standard:
            continue
        name = statement.names[0].asname or statement.names[0].name
        line, word = rf"(?m)^{re.escape(ast.unparse(statement))}\n", rf"(?<![\w.]){re.escape(name)}\b"
        rest = re.sub(line, "", text, count=1)
        if re.search(word, rest) or not re.search(word, re.sub(line, "", source.module.text)) or stem == "__init__":
            continue
        borrowed = rf"\b{stem}(?:\.{name}\b| as | import (?:\*|.*\b{name}\b|\([^)]*\b{name}\b)|, [\"']{name}\b)"
        if not source.codebase.paths_matching(borrowed, stem):
            text = rest
    return text


def _leading_imports(tree: ast.Module) -> list[Statement]:
    body = tree.body[ast.get_docstring(tree, clean=False) is not None :]
    block: list[Statement] = []
    for statement in body:
        if not isinstance(statement, Statement):
            if block and block[-1].end_lineno == statement.lineno:
                raise Declined("an import shares its line with other code")
            break
        block.append(statement)
    return block


def _as_import(statement: Statement) -> Import:
    if isinstance(statement, ast.Import):
        return Import(statement.names[0].name)
    return Import("." * statement.level + (statement.module or ""), statement.names[0].name)


def _order(wanted: Import) -> tuple[int, bool, str]:
    section = 0 if wanted.module == "__future__" else 1 if wanted.is_standard else 3 if wanted.module[0] == "." else 2
    return section, bool(wanted.member), wanted.module.lower()


def _line_for(source: Source, block: list[Statement], wanted: Import) -> int:
    """The line before which it goes."""
    order = _order(wanted)
    earlier = [it for it in block if _order(_as_import(it)) < order]
    peers = [it for it in block if _order(_as_import(it))[0] == order[0]]
    family = [it for it in earlier if _as_import(it).module.partition(".")[0] == wanted.module.partition(".")[0]]
    if before := family or [it for it in earlier if it in peers]:
        return (before[-1].end_lineno or 0) + 1
    if peers:
        return peers[0].lineno
    if earlier:
        return (earlier[-1].end_lineno or 0) + 1
    if block:
        return block[0].lineno
    tree, lines = source.module.tree, source.module.lines
    if ast.get_docstring(tree, clean=False) is not None:
        return (tree.body[0].end_lineno or 0) + 1
    line = min(it.lineno for it in (tree.body[0], *getattr(tree.body[0], "decorator_list", ())))
    # A comment directly above a statement belongs to it, unless it opens the file.
    first = line
    while first > 1 and lines[first - 2].startswith("#"):
        first -= 1
    if first == 1 and line > 1 and not re.search(r"review-agent:|nosemgrep", lines[line - 2]):
        return line
    return first + sum(bool(re.match(r"#!|#.*coding[:=]", it)) for it in lines[first - 1 : min(2, line - 1)])


def _spacing(source: Source, block: list[Statement], line: int, first: Import, last: Import) -> tuple[int, int]:
    """How many empty lines go above and below."""
    lines, body = source.module.lines, source.module.tree.body
    above = next((it for it in body if it.end_lineno == line - 1), None)
    below = next((it for it in block if it.lineno == line), None)
    joins_above = above is None or (isinstance(above, Statement) and _order(_as_import(above))[0] == _order(first)[0])
    if below or block:
        return int(not joins_above), int(bool(below and _order(_as_import(below))[0] != _order(last)[0]))
    following = next(it for it in body if it.lineno >= line)
    wanted = 2 if hasattr(following, "decorator_list") else 1
    present = next(count for count, text in enumerate(lines[line - 1 :]) if text.strip())
    return int(not joins_above), max(0, wanted - present)


def _extended(source: Source, node: ast.ImportFrom, members: list[str]) -> Splice:
    start, end = source.span(node)
    statement = cst.ensure_type(cst.parse_statement(source.module.text[start:end]), cst.SimpleStatementLine).body[0]
    assert isinstance(statement, cst.ImportFrom) and not isinstance(statement.names, cst.ImportStar)
    names = list(statement.names)
    for member in members:
        place = sum(_member_order(it.evaluated_name) < _member_order(member) for it in names)
        between = cst.Comma(whitespace_after=cst.SimpleWhitespace(" "))
        if statement.lpar and isinstance(gap := statement.lpar.whitespace_after, cst.ParenthesizedWhitespace):
            between = cst.Comma(whitespace_after=cst.ParenthesizedWhitespace(indent=True, last_line=gap.last_line))
        if place == len(names):
            closing = names[-1].comma
            if isinstance(closing, cst.Comma) and "#" in code_of(closing):
                place -= 1  # The comment stays with its name.
            else:
                names[-1], between = names[-1].with_changes(comma=between), closing  # type: ignore[assignment]
        names.insert(place, cst.ImportAlias(cst.Name(member), comma=between))
    return Splice(start, end, code_of(statement.with_changes(names=names)))


def _member_order(name: str) -> tuple[bool, bool, str]:
    return not name.isupper(), not name[0].isupper(), name.lower()
