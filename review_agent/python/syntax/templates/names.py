"""What can be told of a template from its path and its text, without parsing it."""

from __future__ import annotations

import re

_JINJA_SUFFIXES = r"(?:j2|jinja2?)"
_NAME = re.compile(rf"(?i)\.(?:html?|xhtml|djhtml|svg|xml|txt|{_JINJA_SUFFIXES})$")
_PAGE = re.compile(rf"(?i)\.(?:html?|xhtml|djhtml|svg)(?:\.{_JINJA_SUFFIXES})?$")
_FOLDER = re.compile(r"(?i)(?:^|/)(?:\w{0,40}templates?|jinja2?)/")
_TAG = re.compile(r"\{[{%]([^{}]{0,2000}(?:\{[^{}]{0,2000}\}[^{}]{0,2000}){0,20})")
_WORD = re.compile(r"\w+")
_QUOTED_NAME = re.compile(r"""["']([\w./-]{1,200}\.\w{2,6})["']""")


def may_be_a_template(path: str) -> bool:
    return _NAME.search(path) is not None


def is_named_as_a_page(path: str) -> bool:
    return _PAGE.search(path) is not None


def name_in_folder(path: str) -> str:
    """`shop/cart.html` for `shop/templates/shop/cart.html`. Empty outside such a folder."""
    folder = _FOLDER.search(path)
    return path[folder.end() :] if folder else ""


def words_in_tags(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(" ".join(_TAG.findall(text))))


def templates_named_in(text: str) -> list[str]:
    """The quoted names, in a template or in Python, that may be those of templates."""
    return [name for name in dict.fromkeys(_QUOTED_NAME.findall(text)) if may_be_a_template(name)]
