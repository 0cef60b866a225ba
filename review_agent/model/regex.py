"""Regular expressions that cost nothing until they are used. A small review needs few of the many there are."""

from __future__ import annotations

import re
from typing import AnyStr, cast


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`. Call the result's methods, since the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", LazyPattern(pattern, flags))
