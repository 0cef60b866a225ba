"""What a file is for, which decides how much a value in it has to look like a credential."""

from __future__ import annotations

import re
from enum import Enum, auto

from review_agent.rule import TextFile


class Place(Enum):
    PRODUCT = auto()
    DEVELOPMENT = auto()
    """Set-up for a developer's machine or CI, where simple passwords guard nothing."""
    ILLUSTRATION = auto()
    """Documentation, samples, translations and other people's code."""
    TEST = auto()


_MINIFIED_LINE = 5000
_CODE = (
    r"\.(?:py[iwx]?|ipynb|[cm]?[jt]sx?|es6?|coffee|qml|vue|svelte|java|kts?|scala|groovy|go|rs|rb|php|[ch](?:pp)?|cc|cs|swift|dart|lua|"
    r"p[lm]|exs?|r|tf|html?|s?css|less|map|svg|json|sql|ps[md]?1|vb[as]?|bas|fsx?|mm?|nim|zig|clj[cs]?|erl|hs|mli?|jl|pas|cr|"
    r"elm|sol|gradle|proto|aspx?|cshtml|jsp)$"
)
_NOUNS = r"(?:specs?(?!\.rb$)|docs?|documentation|fake|ci|github|sandbox|compose)"
_PRODUCT_WORDS = rf"(?<=[_-]){_NOUNS}(?=[/_.-])|(?<![^/]){_NOUNS}(?=[_-]|\.py$)"
"""In `product_specs.py` and `docs_service/`, these say what the code is about, and not what it is for."""
_PLACES = (
    (
        Place.TEST,
        r"(?:^|[/_.-])(?:tests?|testing|(?:unit|auto)tests?|testdata|specs?|fixtures?|mocks?|e2e\w{0,9}|cassettes?|conftest|ci|fake|gitleaks"
        r"|test(?:infra|proj|project|app|site|suite|bed|env|lib|utils?)|molecule)[/_.-]|^dev(?:el|elopment)?/",
    ),
    (
        Place.ILLUSTRATION,
        r"(?:^|[/_.-])(?:docs?|documentation|examples?|samples?|demos?|tutorials?)(?:[/_.-]|$)|(?:^|/)(?:readme|changelog)"
        r"|(?:^|/)(?:locales?|i18n|l10n|lang|translations?)/|\.(?:mdx?|rst|adoc|pot?|xliff|xlf|dist|default|template|model|tmpl)$"
        r"|[.-]min\.js$|\.map$|(?:^|[/_.-])(?:localhost|snakeoil|dev|dummy)(?:[_.-]key)?\.(?:key|pem)$",
    ),
    (
        Place.DEVELOPMENT,
        r"(?:^|[/_.-])(?:dev|devel|develop|development|devproject|sandbox|local|ci|devcontainer|circleci|travis|tox|github)(?:[/_.-]|$)|compose(?!r)",
    ),
)


def place_of(file: TextFile) -> Place:
    if file.role == "test":
        return Place.TEST
    is_bundled = file.path.endswith(".js") and any(len(line) > _MINIFIED_LINE for line in file.text.split("\n"))
    if is_bundled or file.role in ("generated", "vendored"):
        return Place.ILLUSTRATION
    return _named(re.sub(_PRODUCT_WORDS, "_", file.path.lower()) if is_code(file.path) else file.path.lower())


def doubt_about(file: TextFile) -> str:
    """For code that only one word of a longer name sets aside, as in `sample_rates.py`. It may be the product's."""
    if file.role != "source" or not is_code(file.path) or place_of(file) not in (Place.TEST, Place.ILLUSTRATION):
        return ""
    is_by_one_word = _named(re.sub(r"[_-](?!min\.js$)", "", file.path.lower())) is Place.PRODUCT
    return "A word in its path suggests a test or an example." if is_by_one_word else ""


def _named(path: str) -> Place:
    # The folders of a Java package name, such as com/example, say nothing about the file.
    path = re.sub(r"/(?:com|org)/example/", "/", path)
    return next((place for place, pattern in _PLACES if re.search(pattern, path)), Place.PRODUCT)


def is_code(path: str) -> bool:
    return bool(re.search(_CODE, path.lower()))


def docstring_bounds(file: TextFile) -> list[int]:
    """The offsets at which Python's docstrings or PowerShell's help comments start and end, in turn."""
    bounds: list[int] = []
    if file.path.lower().endswith((".ps1", ".psm1")):
        for match in re.finditer(r"(?ms)^[ \t]{0,80}+<#.*?(?:#>|\Z)", file.text):
            bounds += match.span()
    if file.path.endswith((".py", ".pyi")):
        for match in re.finditer(r"""(?s)("{3}|'{3}).*?(?:\1|\Z)""", file.text):
            before = file.text[max(0, match.start() - 200) : match.start()].rstrip("rRuU")
            if before.rstrip(" \t")[-1:] in ("", "\n") and not before.rstrip().endswith(("(", ",", "\\")):
                bounds += match.span()
    return bounds
