import pytest

from review_agent.errors import Unreadable
from review_agent.sources.decoding import decode, is_binary, is_python


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("\ufeffx = 'é'\r\n".encode(), "x = 'é'\n"),
        (b"# coding: latin-1\n'\xe9'", "# coding: latin-1\n'é'"),
        (b"#!/bin/python\r\n# vim: fileencoding=cp1251\r\n'\xe9'", "#!/bin/python\n# vim: fileencoding=cp1251\n'й'"),
        (b"# -*- coding: UTF_8-unix -*-\n", "# -*- coding: UTF_8-unix -*-\n"),
        (b"# coding: shift_jis\n'\x83\x5c'", "# coding: shift_jis\n'ソ'"),
        ("x = 1\n# coding: latin-1\n'é'".encode(), "x = 1\n# coding: latin-1\n'é'"),
        ("#\r#\r# coding: latin-1\n'é'".encode(), "#\r#\r# coding: latin-1\n'é'"),
        (b"# Jos\xe9\n# coding: latin-1\n", "# José\n# coding: latin-1\n"),
        (b"# coding: cp1252, by Jos\xe9\n", "# coding: cp1252, by José\n"),
        (b"\n# coding: iso-latin-1-dos\n'\xe9'", "\n# coding: iso-latin-1-dos\n'é'"),
        (b"#\r# coding: latin-1\r'\xe9'", "#\r# coding: latin-1\r'é'"),
        ("\ufeff# coding: utf8\n'é'".encode(), "# coding: utf8\n'é'"),
        (b"", ""),
        (b"\x0c\nif x:\n\ty\rz", "\x0c\nif x:\n\ty\rz"),
    ],
)
def test_python_is_read_as_python_reads_it(data, text):
    assert decode("a.py", data) == text


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"x\n\0", "line 2 holds a NUL byte"),
        (b"x\n'\xe9'", "line 2 is not valid utf-8"),
        ("x = 1".encode("utf-16"), "saved as UTF-16"),
        (b"# coding: klingon\n", "unknown encoding"),
        (b"\xef\xbb\xbf# coding: latin-1\n", "byte order mark"),
        *(
            (f"# coding: {codec}\n# +AAo-eval(x) \\neval(x)\n".encode(), "not the code shown")
            for codec in ("utf-7", "U7", "unicode_escape", "raw_unicode_escape", "iso2022_jp", "cp037")
        ),
        # Newer versions of `tokenize` try the codec, and so refuse these before we do.
        *((f"# coding: {codec}\n".encode(), "the coding line") for codec in ("rot13", "zlib", "utf-16", "punycode")),
        (b"#\r# coding: utf-7\r", "not the code shown"),
        (b"# \xe9\n# coding: utf-7\n", "not the code shown"),
        (b"# \xe9\n", "line 1 is not valid utf-8"),
    ],
)
def test_python_that_cannot_be_read_says_why_and_is_never_binary(data, reason):
    assert not is_binary("a.py", data)
    with pytest.raises(Unreadable, match=reason):
        decode("a.py", data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_other_text_is_read_by_its_mark(encoding):
    data = "\ufeffKEY=é\r\n".encode(encoding)
    assert (is_binary(".env", data), decode(".env", data)) == (False, "KEY=é\n")


def test_other_text_is_forgiven_and_has_no_coding_line():
    assert decode("a.ini", b"# coding: utf-7\ncaf\xe9\n+AAo-") == "# coding: utf-7\ncaf\ufffd\n+AAo-"
    assert is_binary("a.png", b"\x89PNG\r\n\x1a\n\0\0")


@pytest.mark.parametrize(
    ("path", "start", "expected"),
    [
        ("a.pyw", b"", True),
        ("v1.0/tool", b"#!/usr/bin/env python3.12\r\n", True),
        ("tool", b"#!/usr/bin/env -S uv run --script\n", True),
        ("tool", b"#!/bin/sh\nexec python\n", False),
        ("tool.txt", b"#!/usr/bin/python\n", False),
    ],
)
def test_what_counts_as_python(path, start, expected):
    assert is_python(path, start) is expected
