import random
from dataclasses import replace

import pytest

from review_agent.core.plan import FileNote
from review_agent.report import inert, render
from review_agent.report.markdown import Links, comment, summary
from support.markup import ACTIVE_WORD, HOSTILE, rendered
from support.reviews import BASE, FULL, HEAD, INJECTION, LOOP, review_saying

LINKS = Links("https://git.example/acme/shop", BASE, HEAD, "https://git.example/acme/shop/actions/runs/1")


def structure(document):
    return [tag for tag, _ in document.tags if tag not in ("code", "p")]


@pytest.mark.parametrize("text", HOSTILE)
def test_text_adds_no_markup_and_no_mention(text):
    def both(words):
        review = review_saying(words)
        return rendered(summary(review) + "\n" + comment(review.findings[0], Links(), most_bytes=65_536))

    document = both(text)
    assert structure(document) == structure(both("plain"))
    assert not ACTIVE_WORD.search(document.outside_code)
    assert document.comments == []


def test_random_text_stays_one_plain_paragraph_or_cell():
    pieces = [*"`\\|*_~<>[]()!#&-+=:.$\n ", "``", "@a", "1", "a", "www.a", "http://a", "<b>", "&#64;a", "#1", "    "]
    generator = random.Random(1)
    for _ in range(1500):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 10)))
        paragraph = rendered(inert.prose(text))
        assert paragraph.names() <= {"p", "code"}, text
        assert not ACTIVE_WORD.search(paragraph.outside_code), text
        assert "".join(paragraph.text.replace("`", "").split()) == "".join(text.replace("`", "").split())
        row = rendered(f"| a | b |\n|---|---|\n| {inert.cell(inert.prose(text))} | end |")
        assert row.text.split()[-1] == "end", text
        assert not ACTIVE_WORD.search(row.outside_code), text


def test_a_fence_outlasts_the_backticks_inside():
    code = 'doc = """\n```\n`````\n"""\n'
    assert rendered(inert.fenced(code, "suggestion")).text == code + "\n"


def test_places_link_to_their_own_side():
    review = replace(FULL, findings=(replace(LOOP, path="a b/(é).py"), replace(LOOP, commit="3c" * 20)))
    links = [attributes["href"] for tag, attributes in rendered(summary(review, LINKS)).tags if tag == "a"]
    assert f"{LINKS.repository}/blob/{HEAD}/a%20b/%28%C3%A9%29.py#L41" in links
    assert f"{LINKS.repository}/blob/{'3c' * 20}/shop/orders.py#L41" in links
    assert f"{LINKS.repository}/blob/{BASE}/shop/stock.py#L41" in links


def test_a_large_review_keeps_the_verdict_and_the_worst_and_counts_the_rest():
    findings = (INJECTION, *(replace(LOOP, line=line, message="é" * 300) for line in range(2000)))
    gaps = tuple(FileNote(f"file{number}.py", "does not parse") for number in range(3000))
    text = summary(replace(FULL, findings=findings, gaps=gaps), LINKS, most_bytes=65_000)
    listed = text.count("é" * 300) + 1
    assert 30_000 < len(text.encode("utf-8")) <= 65_000
    assert "Review: blocked" in text and "the query runs" in text
    assert f"and {2001 - listed:,} more, in [the full report]({LINKS.full_report})" in text
    assert text.count("<details") == text.count("</details>")


def test_huge_texts_still_fit():
    review = review_saying("<é>" * 50_000)
    assert len(summary(review, LINKS, most_bytes=65_000).encode("utf-8")) <= 65_000
    assert len(comment(review.findings[0], LINKS, suggestion="x" * 70_000, most_bytes=65_000).encode("utf-8")) <= 65_000


def test_a_file_report_lists_everything():
    findings = tuple(replace(LOOP, line=line) for line in range(700))
    assert render(replace(FULL, findings=findings), "markdown").count("Evidence and advice") == 700
