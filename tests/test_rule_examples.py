"""Every rule is documented, and its examples behave exactly as they say."""

import re
import textwrap
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from review_agent.report.rule_pages import reference
from review_agent.rule import facts
from review_agent.rule.discovery import discover, discover_libraries, rules_in
from review_agent.rule.examples import sample_of
from support.reviewing import places, reviewed

RULES = discover()
EXAMPLES = [
    pytest.param(rule, kind, example, id=f"{rule.id}-{kind}-{number}")
    for rule in RULES
    for kind in ("fires", "silent")
    for number, example in enumerate(getattr(rule, kind, ()), 1)
]


def test_a_rule_that_lacks_an_attribute_is_named(tmp_path, monkeypatch):
    (tmp_path / "own_rules").mkdir()
    (tmp_path / "own_rules/bare.py").write_text(
        "from review_agent.rule import Rule\nclass Bare(Rule):\n    id = 'bare'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TypeError, match=r"own_rules\.bare sets no category"):
        list(rules_in("own_rules"))


def test_a_new_kind_of_sink_is_guarded_by_what_guards_all_others():
    assert facts.is_safe(facts.VALIDATED, "mail")
    assert not facts.is_safe(frozenset({"sql"}), "mail")


def test_rules_are_discovered_with_distinct_ids():
    ids = Counter(rule.id for rule in RULES)
    assert ids["hardcoded-secret"] == ids["complex-function"] == max(ids.values()) == 1


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_rule_is_documented(rule):
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", rule.id)
    assert type(rule).__module__.split(".")[1] == rule.category
    assert len((type(rule).__doc__ or "").split()) >= 8, "the docstring says why the defect matters"
    assert rule.summary and rule.advice
    assert rule.cwe or rule.category != "security"
    assert rule.fires and rule.silent


@pytest.mark.parametrize(("rule", "kind", "example"), EXAMPLES)
def test_example(rule, kind, example, tmp_path_factory):
    sample = sample_of(example)
    assert bool(sample.marked) == (kind == "fires"), "`# fires` belongs in every firing example and no other"
    base, head = ({path: text.encode() for path, text in side.items()} for side in (sample.base, sample.head))
    advisories = None
    for path in [path for path in head if path.startswith("advisories/")]:
        advisories = advisories or tmp_path_factory.mktemp("advisories")
        (advisories / Path(path).name).write_bytes(head.pop(path))
    review = reviewed(base, head, advisories=advisories)
    own = [finding for finding in review.findings if finding.rule == rule.id]
    assert review.gaps == ()
    assert [replan for step in review.plan.steps for replan in step.replans] == []
    assert sorted(places(own)) == sorted(sample.marked)
    assert sample.hinted <= set(places(hint for hint in review.hints if hint.rule == rule.id))
    assert all(finding.severity.rank <= rule.severity.rank for finding in own)


def test_the_rule_reference_is_current():
    page = Path(__file__).parents[1] / "docs" / "rules.md"
    assert page.read_text(encoding="utf-8") == reference(), "run: review-agent rules --format markdown > docs/rules.md"


def test_the_rules_in_the_guide_for_contributors_work(monkeypatch):
    page = (Path(__file__).parents[1] / "docs/writing-rules.md").read_text(encoding="utf-8")
    names = {"__name__": __name__}
    for block in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(block, names)
    table = replace(names["MAILER"], sinks=(*names["MAILER"].sinks, names["Sink"]("mail", "mailer.send", "0 to")))
    tables = (*discover_libraries(), table)
    monkeypatch.setattr("review_agent.python.reach.analysis.discover_libraries", lambda: tables)
    for rule in (names["HeaderInjection"](), names["MailInLoop"]()):
        for examples, count in ((rule.fires, 1), (rule.silent, 0)):
            assert len(reviewed({}, {"app.py": textwrap.dedent(examples[0])}, rules=[rule]).findings) == count
