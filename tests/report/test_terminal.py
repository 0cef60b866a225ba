import io
import re
from dataclasses import replace

import pytest

from review_agent.core.review import Excerpt
from review_agent.report import render
from review_agent.report.escaping import terminal_text
from review_agent.report.progress import step_progress
from review_agent.report.terminal import print_review
from support.markup import HOSTILE, runner_commands
from support.reviews import CLEAN, FULL, INJECTION, LOOP, PLAN, review_saying

COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def colour_terminal(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "72")


def printed(review, stream):
    print_review(review, stream)
    return stream.getvalue()


def pointing(code, span):
    finding = replace(LOOP, line=7, excerpt=Excerpt(7, (code,), span))
    lines = render(replace(CLEAN, findings=(finding,)), "text").split("\n")
    carets = next(number for number, line in enumerate(lines) if "^" in line)
    return lines[carets - 1][5:], lines[carets][5:]


def test_a_finding_reads_like_a_compiler_error():
    assert (
        "high[query-in-loop]: One query runs for each order\n"
        "  --> shop/orders.py:41:14\n"
        "   |\n"
        "40 |     for order in orders:\n"
        "41 |         send(order.customer.email)  # receipt\n"
        "   |              ^^^^^^^^^^^^^^\n"
        "   = help: Load the customers with the orders.\n"
    ) in printed(FULL, io.StringIO())


def test_the_verdict_is_the_last_line():
    assert render(FULL, "text").endswith("\nBLOCK: 1 finding is at or above critical.\n")


def test_a_rule_gives_its_reason_once():
    assert render(replace(FULL, findings=(INJECTION, INJECTION)), "text").count("= why:") == 1


@pytest.mark.parametrize(
    ("code", "span", "shown", "carets"),
    [
        ("\tf(x)", (3, 4), "    f(x)", "      ^"),
        ("f('日本', x)", (8, 9), "f('日本', x)", "          ^"),
        ("f('\x1b', x)", (7, 8), "f('\\x1b', x)", "          ^"),
        ("  f(x)  ", None, "  f(x)", "  ^^^^"),
        ("a" * 500 + "X" + "b" * 500, (500, 501), "..." + "a" * 37 + "X" + "b" * 17 + "...", " " * 40 + "^"),
    ],
)
def test_carets_stand_under_the_span(code, span, shown, carets):
    assert pointing(code, span) == (shown, carets)


def test_a_terminal_gets_colour_and_wrapped_prose():
    report = printed(FULL, Terminal())
    assert "\x1b[1;31mcritical[sql-injection]" in report
    assert "   = why: Whoever controls the value can rewrite the query, and read or\n          change" in COLOUR.sub(
        "", report
    )


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_refused(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert "\x1b" not in printed(FULL, Terminal())


@pytest.mark.parametrize("text", HOSTILE)
def test_only_our_own_colours_reach_a_terminal(text):
    shown = COLOUR.sub("", printed(review_saying(text), Terminal()))
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", shown)
    assert runner_commands(shown) == []


def test_an_ascii_stream_gets_characters_spelled_out():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_review(FULL, stream)
    stream.flush()
    assert b"12 \\u2192 23" in stream.buffer.getvalue()


def test_terminal_text_leaves_ordinary_text_alone():
    text = "naïve\tx[::-1]\n## heading\nC:\\path"
    assert terminal_text(text) == text


def test_progress_shows_on_a_terminal_only():
    running = replace(PLAN, steps=(replace(PLAN.steps[0], status="running", name="[red]Security"),))
    terminal, pipe = Terminal(), io.StringIO()
    for stream in (terminal, pipe):
        with step_progress(stream) as show:
            show(running)
            show(PLAN)
    assert all(words in terminal.getvalue() for words in ("[red]Security", "running", "120 ms"))
    assert pipe.getvalue() == ""
