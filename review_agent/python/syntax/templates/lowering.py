"""Turn a template into one Python function whose nodes keep the template's lines."""

from __future__ import annotations

import ast
from collections.abc import Callable

from review_agent.errors import Unreadable
from review_agent.python.syntax.templates.expressions import Node, Source, Words
from review_agent.python.syntax.templates.markup import Cursor
from review_agent.python.syntax.templates.names import is_named_as_a_page
from review_agent.python.syntax.templates.nodes import Block, Include, Macro, MacroImport, Output, Scope, Tag, Template
from review_agent.python.syntax.templates.tokens import TemplateError, Token, likely_dialects, tokens

_Statements = list[ast.stmt]
_CLAUSES = ("else", "elif", "empty")
_SILENT = frozenset({"load", "plural", "pluralize", "break", "continue"})
"""Tags that print nothing and read nothing."""
_LARGEST = 1_000_000


def lower(path: str, text: str) -> Template:
    """Raises `Unreadable`."""
    if len(text) > _LARGEST:
        raise Unreadable(f"the template is longer than {_LARGEST:,} characters")
    errors = []
    for dialect in likely_dialects(text):
        try:
            return _Lowering(path, Source(text, dialect)).template()
        except TemplateError as error:
            errors.append(error)
        except RecursionError:
            raise Unreadable("the template is nested too deeply") from None
    line = text.count("\n", 0, errors[0].offset) + 1
    raise Unreadable(f"it cannot be read as a Django or Jinja template: {errors[0]} on line {line}")


class _Lowering:
    def __init__(self, path: str, source: Source) -> None:
        self._path = path
        self._source = source
        found = list(tokens(source.text, source.dialect))
        self._tokens = iter(found)
        self._token = Token("text", 0, 0)
        self._closed = {self._content(it).strip().partition(" ")[0] for it in found if it.kind == "tag"}
        self._cursor = Cursor()
        self._is_markup = is_named_as_a_page(path) or (not path.endswith((".txt", ".xml")) and "</" in source.text)
        self._escapes: bool | None = None
        self._parent: ast.expr | None = None

    def template(self) -> Template:
        body, _, _ = self._until()
        signature = ast.arguments([], [], None, [], [], None, [])
        function = ast.FunctionDef(name="<template>", args=signature, body=body, decorator_list=[], returns=None)
        tree = ast.Module([self._source.placed(function, 0, len(self._source.text))], [])
        return Template(self._path, self._source.text, tree, self._source.dialect, self._parent)

    def _span(self, token: Token) -> tuple[int, int]:
        """Without the braces, and the signs that trim white space."""
        text, start, end = self._source.text, token.start + 2, token.end - 2
        is_jinja = self._source.dialect == "jinja"
        return start + (is_jinja and text[start] in "-+"), end - (is_jinja and text[end - 1] in "-+")

    def _content(self, token: Token) -> str:
        return self._source.text[slice(*self._span(token))]

    def _here(self, node: Node, since: Token | None = None) -> Node:
        return self._source.placed(node, (since or self._token).start, self._token.end)

    def _until(self, *closers: str) -> tuple[_Statements, str, Words]:
        """The statements up to one of these tags; which it was; and the rest of its words."""
        body: _Statements = []
        opening = self._token
        for self._token in self._tokens:  # noqa: B020 (the handlers of tags read on from the same place)
            token = self._token
            if token.kind == "text":
                self._cursor = self._cursor.after(self._source.text[token.start : token.end])
            elif token.kind != "comment":
                words = Words(self._source, *self._span(token))
                if token.kind == "output":
                    body.append(self._output(words.expressions()))
                    words.expect("")
                elif (name := words.name()) in closers:
                    return body, name, words
                else:
                    body += self._tag(name, words)
        if closers:
            raise TemplateError(f"`{{% {closers[0]} %}}` is missing for the tag", opening.start)
        return body, "", Words(self._source, 0, 0)

    def _tag(self, name: str, words: Words) -> _Statements:
        if name in _CLAUSES or name.removeprefix("end") in _HANDLERS.keys() - {name}:
            raise TemplateError(f"unexpected `{{% {name} %}}`", self._token.start)
        if name in _SILENT or name.startswith("end"):
            return []
        return _HANDLERS.get(name, _Lowering._other)(self, name, words)

    def _output(self, value: ast.expr) -> ast.stmt:
        position = self._cursor.position if self._is_markup else "no markup"
        self._cursor = self._cursor.after("x")
        return self._here(Output(value, position, self._escapes))

    def _assign(self, name: str | None, value: ast.expr) -> ast.stmt:
        return self._here(ast.Assign([self._here(ast.Name(name or "", ast.Store()))], value))

    def _unknown(self) -> ast.expr:
        return self._here(Tag(self._here(ast.Name("", ast.Load())), [], []))

    def _if(self, name: str, words: Words) -> _Statements:
        test = words.expressions()
        words.expect("")
        return self._branches(test, "endif")

    def _branches(self, test: ast.expr, closer: str) -> _Statements:
        opening, cursor = self._token, self._cursor
        body, found, words = self._until(closer, "elif", "else")
        otherwise: _Statements = []
        if found != closer:
            self._cursor = cursor
            otherwise = self._branches(words.expressions(), closer) if found == "elif" else self._until(closer)[0]
        return [self._here(ast.If(test, body or [self._here(ast.Pass())], otherwise), opening)]

    def _for(self, name: str, words: Words) -> _Statements:
        opening, target = self._token, words.target()
        words.expect("in")
        over = words.condition()
        test = words.expression() if words.take("if") else None
        body, found, _ = self._until("endfor", "empty", "else")
        body = body or [self._here(ast.Pass())]
        loop = ast.For(target, over, [self._here(ast.If(test, body, []), opening)] if test else body, [])
        names = [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]
        scope = self._here(Scope(names, [self._here(loop, opening)]), opening)
        return [scope] if found == "endfor" else [scope, *self._until("endfor")[0]]

    def _with(self, name: str, words: Words) -> _Statements:
        """Also the tags that translate, which may bind names in the same two ways."""
        opening, bound = self._token, dict[str | None, ast.expr]()
        while words.peek():
            values, keywords = words.spaced_arguments("as")
            bound |= {keyword.arg: keyword.value for keyword in keywords}
            if words.take("as") and values:
                bound[words.name()] = values[-1]
        assignments = [self._assign(*pair) for pair in bound.items()]
        return [self._here(Scope(list(map(str, bound)), assignments + self._until(f"end{name}")[0]), opening)]

    def _translation(self, name: str, words: Words) -> _Statements:
        """Jinja's `trans` has a body, and Django's an argument."""
        return self._with(name, words) if "endtrans" in self._closed else self._other(name, words)

    def _set(self, name: str, words: Words) -> _Statements:
        if self._source.dialect == "django" and words.peek(1) not in ("=", ",", ".") and "endset" not in self._closed:
            return self._other(name, words)
        target = words.target()
        if words.take("="):
            assignment = self._here(ast.Assign([target], words.expressions()))
            words.expect("")
            return [assignment]
        cursor, self._cursor = self._cursor, Cursor()
        body, self._cursor = self._until("endset")[0], cursor
        return [*body, self._here(ast.Assign([target], self._unknown()))]

    def _block(self, name: str, words: Words) -> _Statements:
        opening, label = self._token, self._content(self._token).split()[1:2]
        return [self._here(Block("".join(label), self._until("endblock")[0]), opening)]

    def _extends(self, name: str, words: Words) -> _Statements:
        self._parent = words.expression()
        return []

    def _include(self, name: str, words: Words) -> _Statements:
        template = words.expression()
        words.take("ignore", "missing")
        is_isolated = words.take("without", "context") or words.take("only")
        keywords = words.spaced_arguments("only")[1] if words.take("with") else []
        self._cursor = self._cursor.after("x")
        return [self._here(Include(template, keywords, is_isolated or words.take("only"), self._escapes))]

    def _macro(self, name: str, words: Words) -> _Statements:
        if self._source.dialect == "django":
            return self._other(name, words)
        opening, label = self._token, words.name()
        words.expect("(")
        required, optional = words.arguments()
        parameters = [self._here(ast.keyword(getattr(it, "id", ""), self._here(ast.Constant(None)))) for it in required]
        cursor, self._cursor = self._cursor, Cursor()
        body, self._cursor = self._until("endmacro")[0], cursor
        return [self._here(Macro(label, parameters + optional, body), opening)]

    def _call(self, name: str, words: Words) -> _Statements:
        if self._source.dialect == "django":
            return self._other(name, words)
        opening = self._token
        names = [getattr(it, "id", "") for it in words.arguments()[0]] if words.take("(") else []
        start = [self._output(words.expression()), *(self._assign(it, self._unknown()) for it in names)]
        return [self._here(Scope(names, start + self._until("endcall")[0]), opening)]

    def _import(self, name: str, words: Words) -> _Statements:
        template = words.expression()
        words.expect("as" if name == "import" else "import")
        if name == "import":
            return [self._here(MacroImport(template, "", words.name()))]
        found: _Statements = []
        while not found or (words.take(",") and words.peek()):
            macro = words.name()
            found.append(self._here(MacroImport(template, macro, words.name() if words.take("as") else macro)))
        return found

    def _autoescape(self, name: str, words: Words) -> _Statements:
        outer, self._escapes = self._escapes, words.peek().lower() not in ("off", "false")
        body, self._escapes = self._until("endautoescape")[0], outer
        return body

    def _filter(self, name: str, words: Words) -> _Statements:
        """What the filter makes of the printed text is not followed."""
        was_markup, self._is_markup = self._is_markup, False
        body, self._is_markup = self._until("endfilter")[0], was_markup
        return body

    def _cache(self, name: str, words: Words) -> _Statements:
        opening = self._token
        return [self._here(Scope([], self._until("endcache")[0], is_cached=True), opening)]

    def _comment(self, name: str, words: Words) -> _Statements:
        if not any(it.kind == "tag" and self._content(it).strip() == "endcomment" for it in self._tokens):
            raise TemplateError("`{% endcomment %}` is missing for the tag", self._token.start)
        return []

    def _do(self, name: str, words: Words) -> _Statements:
        return [self._here(ast.Expr(words.expressions()))]

    def _other(self, name: str, words: Words) -> _Statements:
        """A library's tag may have any syntax. Most take arguments, and maybe `as name`."""
        try:
            arguments, keywords = words.spaced_arguments("as")
            target = words.name() if words.take("as") else ""
        except TemplateError:
            arguments, keywords, target = [], [], ""
        call = self._here(Tag(self._here(ast.Name(name, ast.Load())), arguments, keywords))
        if f"end{name}" in self._closed and name.startswith("if"):
            return self._branches(call, f"end{name}")
        first = self._assign(target, call) if target else self._output(call)
        if f"end{name}" not in self._closed:
            return [first]
        body, found, _ = self._until(f"end{name}", *_CLAUSES)
        while found in _CLAUSES:
            more, found, _ = self._until(f"end{name}", *_CLAUSES)
            body += more
        return [first, *body]


_HANDLERS: dict[str, Callable[[_Lowering, str, Words], _Statements]] = {
    "if": _Lowering._if,
    "for": _Lowering._for,
    **dict.fromkeys(("with", "blocktrans", "blocktranslate"), _Lowering._with),
    "trans": _Lowering._translation,
    "set": _Lowering._set,
    "block": _Lowering._block,
    "extends": _Lowering._extends,
    "include": _Lowering._include,
    "macro": _Lowering._macro,
    "call": _Lowering._call,
    **dict.fromkeys(("import", "from"), _Lowering._import),
    "autoescape": _Lowering._autoescape,
    "filter": _Lowering._filter,
    "cache": _Lowering._cache,
    "comment": _Lowering._comment,
    "do": _Lowering._do,
}
