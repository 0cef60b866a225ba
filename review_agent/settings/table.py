"""Read a document that a person wrote, and name what is wrong with it."""

from __future__ import annotations

import codecs
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NoReturn, TypeVar

from review_agent.errors import InputError

Word = TypeVar("Word", bound=str)


def read_document(path: Path, what: str) -> str:
    try:
        return document_text(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}. Check the path.") from error


def document_text(data: bytes, origin: str) -> str:
    """Editors and shells on Windows write a byte order mark, UTF-16 and CRLF."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{origin}: byte {error.start} is not valid text. Save the file as UTF-8.") from error


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that helps whoever wrote `word` in place of one of `known`."""
    from difflib import get_close_matches

    choices = list(known)
    if close := get_close_matches(word.lower().replace("_", "-"), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return otherwise or f"Use one of: {', '.join(choices)}."


class Table:
    """A TOML table or JSON object. A getter without a default demands its key."""

    def __init__(self, value: object, origin: str, place: str = "") -> None:
        self.origin = origin
        self.place = place
        if not isinstance(value, dict):
            raise InputError(f"{origin}: {place or 'the document'} must be a table of keys and values.")
        self.values: dict[str, object] = value

    def _name(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def fail(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"{self.origin}: '{self._name(key)}' {problem}")

    def only(self, *keys: str) -> Table:
        for key in self.values:
            if key not in keys:
                self.fail(key, f"is not a known key. {suggestion(key, keys)}")
        return self

    def _get(self, key: str, default: object) -> object:
        if key not in self.values and default is None:
            self.fail(key, "is missing. Add it.")
        return self.values.get(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            self.fail(key, "must be a string, in quotes.")
        return value

    def choice(self, key: str, choices: Collection[Word], default: Word | None = None) -> Word:
        return self._chosen(key, self.text(key, default), choices)

    def choices(self, key: str, choices: Collection[Word]) -> tuple[Word, ...]:
        return tuple(self._chosen(key, word, choices) for word in self.texts(key))

    def _chosen(self, key: str, word: str, choices: Collection[Word]) -> Word:
        for choice in choices:
            if choice == word:
                return choice
        self.fail(key, f"cannot be '{word}'. {suggestion(word, map(str, choices))}")

    def qualified(self, key: str, name: str) -> str:
        parts = name.split(".")
        if len(parts) < 2 or not all(part.isidentifier() for part in parts):
            self.fail(key, f"cannot hold '{name}'. Give the name with its module, such as 'shop.db.run'.")
        return name

    def switch(self, key: str, default: bool) -> bool:
        value = self._get(key, default)
        if not isinstance(value, bool):
            self.fail(key, "must be true or false, without quotes.")
        return value

    def integer(self, key: str, default: int | None = None, least: int = 1) -> int:
        value = self._get(key, default)
        if type(value) is not int or value < least:
            self.fail(key, f"must be a whole number, {least} or more.")
        return value

    def seconds(self, key: str, default: float) -> float:
        value = self._get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 86_400:
            self.fail(key, "must be a number of seconds, above 0 and at most 86400.")
        return float(value)

    def _list(self, key: str, kind: type, described: str) -> list[object]:
        value = self._get(key, [])
        if not isinstance(value, list) or any(type(item) is not kind for item in value):
            self.fail(key, f"must be a list of {described}.")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(map(str, self._list(key, str, 'strings, such as ["a", "b"]')))

    def integers(self, key: str) -> tuple[int, ...]:
        return tuple(item for item in self._list(key, int, "whole numbers") if isinstance(item, int))

    def table(self, key: str) -> Table:
        return Table(self._get(key, {}), self.origin, self._name(key))

    def tables(self, key: str) -> list[Table]:
        items = self._list(key, dict, "tables")
        return [Table(item, self.origin, f"{self._name(key)}[{index}]") for index, item in enumerate(items)]
