"""Turn a file's bytes into text."""

import codecs
import re
import tokenize

from review_agent.errors import Unreadable

SNIFFED_BYTES = 8000
"""How much of a file decides whether it is binary, as in git."""

_PYTHON_SUFFIXES = (".py", ".pyw", ".wsgi")
_SHEBANG = re.compile(rb"[/ ](?:python|pypy)[\d.]*[tw]?(?:\s|$)|[/ ]uv run\b")
_LINE_END = re.compile(rb"\r\n?|\n")
# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# These spell one character with several plain ones, so Python would run what a reader of the diff cannot see.
_ESCAPING_CODECS = ("utf-7", "unicode-escape", "raw-unicode-escape", "idna", "punycode", "hz", "iso2022")
_AS_ASCII = bytes(range(128)) + b"?" * 128
_PLAIN = bytes(range(32, 127)).replace(b"\\", b"").replace(b"~", b"") + b"\t\n\r"


def may_be_python(path: str) -> bool:
    """Whether the name allows it. A file without an extension needs a look at its first line."""
    return path.lower().endswith(_PYTHON_SUFFIXES) or "." not in path.rpartition("/")[2]


def is_python(path: str, data: bytes) -> bool:
    """A `.py`, `.pyw` or `.wsgi` file, or a script without an extension that names Python on its first line."""
    if path.lower().endswith(_PYTHON_SUFFIXES):
        return True
    return data.startswith(b"#!") and may_be_python(path) and bool(_SHEBANG.search(data[:256].partition(b"\n")[0]))


def is_binary(path: str, data: bytes) -> bool:
    """Whether there is no text to check. Python source never counts as binary, so a NUL byte cannot hide it."""
    start = data[:SNIFFED_BYTES]
    if is_python(path, start):
        return False
    if encoding := wide_encoding(start):
        return "\0" in start.decode(encoding, "replace")
    return b"\0" in start or start.startswith(b"%PDF-1.")


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, if a byte order mark says so."""
    return next((encoding for mark, encoding in _WIDE_MARKS if data.startswith(mark)), None)


def decode(path: str, data: bytes) -> str:
    """The file's text, with CRLF turned into LF, so that `split("\\n")` counts lines as git does.

    A lone CR stays: it ends a line for Python but not for git, and `parse` reconciles the two. Raises `Unreadable`.
    """
    return _decode_python(data).replace("\r\n", "\n") if is_python(path, data) else decode_leniently(data)


def decode_leniently(data: bytes) -> str:
    """By the byte order mark, or else as UTF-8 with U+FFFD for what is not. Never fails."""
    return data.decode(wide_encoding(data) or "utf-8-sig", "replace").replace("\r\n", "\n")


def python_encoding(data: bytes) -> str:
    """The codec that Python would read this source with. Raises `Unreadable` if it is not a plain text encoding."""
    name = _plain_codec(_declared_encoding(data.removeprefix(codecs.BOM_UTF8)))
    if not data.startswith(codecs.BOM_UTF8):
        return name
    if name != "utf-8":
        raise Unreadable(f"the file starts with a UTF-8 byte order mark but declares the encoding {name}")
    return "utf-8-sig"


def _decode_python(data: bytes) -> str:
    if wide := wide_encoding(data):
        raise Unreadable(f"the file is saved as {wide.upper()}, which Python cannot run; save it as UTF-8")
    if (position := data.find(b"\0")) >= 0:
        raise Unreadable(f"line {_line_at(data, position)} holds a NUL byte, which Python source cannot contain")
    encoding = python_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _line_at(error.object, error.start)
        raise Unreadable(f"line {line} is not valid {encoding}; save the file as UTF-8 or add a coding line") from error


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def _declared_encoding(data: bytes) -> str:
    # Unlike Python itself, `tokenize` ends no line at a lone CR, and refuses `# Jos\xe9` above `# coding: latin-1`.
    lines = (line.translate(_AS_ASCII) + b"\n" for line in _LINE_END.split(data, maxsplit=2)[:2])
    try:
        return tokenize.detect_encoding(lines.__next__)[0]
    except (SyntaxError, LookupError, ValueError) as error:
        raise Unreadable(f"the coding line names no usable encoding ({str(error)[:60]})") from None


def _plain_codec(declared: str) -> str:
    name = codecs.lookup(declared).name
    try:
        if not name.startswith(_ESCAPING_CODECS) and _PLAIN.decode(name) == _PLAIN.decode("ascii"):
            return name
    except (LookupError, ValueError):
        pass
    raise Unreadable(f"the coding line selects {name}, under which the code that runs is not the code shown")
