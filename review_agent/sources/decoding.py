"""Turn a file's bytes into text."""

import io
import tokenize


def decode(path: str, data: bytes) -> str:
    """The file's text, with CRLF turned into LF, so that `split("\\n")` counts lines as git does."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return data.decode(encoding).replace("\r\n", "\n")
