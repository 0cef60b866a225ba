"""Parse Python source, whatever version it was written for."""

import ast

from review_agent.errors import Unreadable


def parse(text: str) -> ast.Module:
    """The syntax tree, with line numbers as git counts them. Raises `Unreadable`."""
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise Unreadable(f"line {error.lineno}: {error.msg}") from error
