import re

import pytest

from review_agent_checks.security.backtracking import analyse


def verdict(pattern, mode="match", flags=0):
    blowup = analyse(pattern, flags, mode)
    return blowup and (blowup.degree or blowup.growth)


@pytest.mark.parametrize(
    "pattern",
    [
        r"(a+)+$",
        r"(a*)*b",
        r"(a|a)*$",
        r"(a|ab|b)*c",
        r"(\w+\s?)+$",
        r"(\w+?)+?;",
        r"(.*,)*x",
        r"(.+)+$",
        r"(\w{1,63})+@",
        r"(a|aa){1,100}$",
        r"(?=(a+)+b)",
        r"(?=.*\d)(?=.*[A-Z])(\w+)*$",
        r"(?=.{1,255}$)(\w+\s?)*$",
        r"(?>(a+)+b)",
        r"(?i)(ab|AB)+$",
        r"(?s)(.|\n)*x",
        r'"(\\.|[^"])*"x',
        r"id-\d{4}:(x+x+)+y",
        r"[^@]+@[^@]+(?:\.[^@]+)*$",
        r"([\u0400-\u04ff]+|\u0410)+$",
        rb"\w+:[ \t]*?([!-~]([ \t!-~]+[!-~])?)*$",
    ],
)
def test_exponential(pattern):
    assert verdict(pattern) == "exponential"


@pytest.mark.parametrize(
    "pattern",
    [
        r"(a+)+",
        r"(?s)(a+)+.*$",
        r"(a++)+$",
        r"(?>a+)+$",
        r"(?:(?=(a+))\1)+$",
        r"(ab|AB)+$",
        r"(.|\n)*x",
        r"(\w|\d)+$",
        r"(\w+\b\s?)+$",
        r"(?:a+(?!a))+$",
        r"[^@.]+(?:\.[^@.]+)*$",
        r'"(\\.|[^"\\])*"',
        r"(?:(?!-->).)*-->",
        r"\s{0,20}\s{0,20}x",
        r"(a|aa){1,5}$",
        r"(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]{2,6}$",
        r"(a?)*$",
        r"()*",
        r"plain",
        r"<([^>]+)>.*?</\1>",
    ],
)
def test_linear(pattern):
    assert verdict(pattern) is None


@pytest.mark.parametrize(
    ("pattern", "mode", "degree", "from_search_only"),
    [
        (r"\d+\d+x", "match", 2, False),
        (r"\d+\d+x", "search", 3, False),
        (r"\s*(.+?)\s*\)", "match", 3, False),
        (r".*a.*b.*c", "match", 3, False),
        (r"(a+){4}b", "match", 4, False),
        (r"(?:(?!.*x)a)*b", "match", 2, False),
        (r"(?:a*b|a)*", "match", 2, False),
        (r"\s+$", "search", 2, True),
        (r"call\((.+?)\)", "search", 2, True),
        (r"\((?!.*\()(.*)\)$", "search", 2, True),
        (r"(?m)^\s*x", "search", 2, True),
        (r"\b[\w.]+@", "search", 2, True),
        (r"a*+b", "search", 2, True),
    ],
)
def test_polynomial(pattern, mode, degree, from_search_only):
    blowup = analyse(pattern, 0, mode)
    assert (blowup.growth, blowup.degree, blowup.from_search_only) == ("polynomial", degree, from_search_only)


@pytest.mark.parametrize(
    "pattern", [r"^\s+$", r"\(([^(]*)\)$", r"\w+", r"\b\w+@", r"(?<!\s)\s+$", r"\w{1,64}@", r"(?:ab){1,50}c"]
)
def test_linear_search(pattern):
    assert verdict(pattern, "search") is None


def test_mode_and_flags_count():
    assert verdict(r"(?<=id=)(\d+)+;", "search") == "exponential"
    assert verdict(r"(a+)+", "fullmatch") == "exponential"
    assert verdict(r"(ab|AB)+$", flags=re.IGNORECASE) == "exponential"
    assert verdict(r"(a+ )+$") is None
    assert verdict(r"(a+ )+$", flags=re.VERBOSE) == "exponential"


def test_names_the_part_and_an_input_that_fails():
    blowup = analyse(r"to:(\w+\s?)+$", 0, "match")
    assert blowup.part == r"(\w+\s?)+"
    assert blowup.example.startswith("'to:a")
    assert re.match(r"to:(\w+\s?)+$", blowup.witness.text(3)) is None
    assert analyse(r"\d+\.?\d*x", 0, "match").part == r"\d+ … \d*"


@pytest.mark.parametrize(
    "pattern", ["(a+", "a{99999999999999}", "(" * 2000 + "a+" + ")" * 2000, "((a{900}){900}){900}"]
)
def test_invalid_or_huge_patterns_give_nothing(pattern):
    assert analyse(pattern, 0, "search") is None
