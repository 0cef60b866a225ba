import re
from pathlib import Path

import pytest

from review_agent.core.team import TeamKnowledge, TeamSanitiser, TeamSink
from review_agent.errors import InputError
from review_agent.settings import Settings, load_settings
from support.reviewing import change_of, places, reviewed

UNUSED = "def run(value):\n    spare = value * 2\n    return value\n"
HIGH = '[tool.review-agent]\nfail-on = "high"\n'


def load(text, name=".review-agent.toml"):
    return load_settings(change_of({name: text}, {name: text}))


@pytest.mark.parametrize(
    "text", ["[project]\nname = 'shop'\n", "not toml at all [", "[project]\nname = 'review-agent'\n"]
)
def test_a_pyproject_without_our_table_gives_the_defaults(text):
    assert load(text, "pyproject.toml") == Settings()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["pyproject.toml", ".review-agent.toml"])
def test_settings_saved_on_windows_are_read(name, encoding):
    assert load(HIGH.replace("\n", "\r\n").encode(encoding), name).fail_on == "high"


def test_our_own_file_wins_over_pyproject_and_config_over_both(tmp_path):
    files = {"pyproject.toml": HIGH, ".review-agent.toml": 'fail-on = "low"'}
    (tmp_path / "team.toml").write_text('fail-on = "medium"', encoding="utf-8")
    assert load_settings(change_of(files, files)).fail_on == "low"
    assert load_settings(change_of(files, files), tmp_path / "team.toml").fail_on == "medium"


def test_a_change_cannot_excuse_itself_and_the_reader_is_told():
    review = reviewed({}, {"app.py": UNUSED, ".review-agent.toml": 'exclude = ["*.py"]'})
    assert places(review.findings) == [("app.py", 2)]
    assert review.notices == (
        "The change edits the settings in .review-agent.toml. This review used those of the base side.",
    )


def test_other_edits_to_pyproject_draw_no_notice():
    assert reviewed({"pyproject.toml": HIGH}, {"pyproject.toml": HIGH + "[tool.ruff]\n"}).notices == ()


def test_a_change_that_breaks_the_settings_is_told_so():
    [notice] = reviewed({}, {".review-agent.toml": "fail_on = 'low'"}).notices
    assert "will be refused" in notice and "Did you mean 'fail-on'?" in notice


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "'exlude' is not a known key. Did you mean 'exclude'?"),
        ("exclude = 'docs'", "'exclude' must be a list of strings"),
        ("fail-on = 'hihg'", "Did you mean 'high'?"),
        ("fail-on = ", "not valid TOML"),
        ("[tool.review_agent]", "Did you mean 'review-agent'?"),
        ("[limits]\nnesting = 0", "'limits.nesting' must be a whole number"),
        ("[limits]\nnesting = true", "'limits.nesting' must be a whole number"),
        ("[rules]\nunused-variables = 'off'", "Did you mean 'unused-variable'?"),
        ("[rules]\nunused-variable = false", "must be a string"),
        ("[[overrides]]\nrules = {}", "'overrides[0].paths' is missing"),
        ("[[patterns]]\nid = 'a'\nregex = '('\nmessage = 'm'", "not a valid regular expression"),
        ("[[patterns]]\nid = 'a'\nregex = 'x*'\nmessage = 'm'", "matches an empty line"),
        ("[[patterns]]\nid = 'security'\nregex = 'x'\nmessage = 'm'", "is taken"),
        ("sources = ['read']", "Give the name with its module"),
        ("[[sinks]]\nname = 'a.b'\nkind = 'sqll'", "Did you mean 'sql'?"),
        ("[[sanitisers]]\nname = 'a.b'", "'sanitisers[0].kinds' is missing"),
        ("[llm]\nbase-url = 'http://localhost'", "cannot be set in a settings file"),
        ("[llm]\ndeadline = nan", "number of seconds"),
        (b"\xff\x00\xfe", "Save the file as UTF-8"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(text)


def test_levels_by_path_and_the_last_entry_wins():
    settings = """
        fail-on = "high"
        rules = { complexity = "off" }
        [[overrides]]
        paths = ["core/"]
        rules = { unused-variable = "high" }
        [[overrides]]
        paths = ["core/old_*.py"]
        rules = { complexity = "on" }
    """
    review = reviewed({}, dict.fromkeys(["a.py", "core/b.py", "core/old_c.py"], UNUSED), settings=settings)
    assert [(each.path, each.severity) for each in review.findings] == [("core/b.py", "high"), ("core/old_c.py", "low")]
    assert review.verdict == "block"


def test_limits_reach_the_rules():
    code = "def run(a):\n    if a:\n        for b in a:\n            print(b)\n"
    assert reviewed("", code).findings == ()
    assert reviewed("", code, settings="[limits]\nnesting = 1").findings[0].message.endswith("nesting 2, limit 1")


@pytest.mark.parametrize("category", ["security", "performance"])
def test_a_team_pattern_reports_only_new_matches_in_its_paths(category):
    settings = f"""
        [[patterns]]
        id = "no-select-star"
        regex = 'SELECT \\*'
        message = "Name the columns"
        category = "{category}"
        paths = ["*.sql"]
    """
    head = {"a.sql": "-- note\nSELECT * FROM a2;\n", "b.sql": "-- new\nSELECT * FROM b;\n", "c.md": "SELECT *\n"}
    [finding] = reviewed({"a.sql": "SELECT * FROM a;\n"}, head, settings=settings).findings
    assert (finding.rule, finding.category, finding.path, finding.line) == ("no-select-star", category, "b.sql", 2)


def test_a_runaway_pattern_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr("review_agent.settings.pattern_rule.SECONDS_FOR_A_LINE", 0.05)
    settings = "[[patterns]]\nid = 'runaway'\nregex = '^(a|aa)+$'\nmessage = 'm'"
    review = reviewed({}, {"a.txt": "a" * 200 + "!\n", "b.txt": "b\n"}, settings=settings)
    assert review.verdict == "incomplete"
    assert [gap.path for gap in review.gaps] == ["a.txt", "b.txt"]
    assert all("runaway" in gap.reason and "^(a|aa)+$" in gap.reason for gap in review.gaps)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("pattern", ["x{e}", "x{2}", "x{,1}y", "[[:alpha:]]", r"\N{DIGIT ONE}", r"\{e\}", "[:x]y"])
def test_a_pattern_means_what_it_does_to_python(pattern):
    lines = ["x{e}", "xx", "y", "a]", "1", "{e}", ":y", "q"]
    settings = f"[[patterns]]\nid = 'own'\nregex = '{pattern}'\nmessage = 'm'"
    found = reviewed({}, {"a.txt": "\n".join(lines)}, settings=settings).findings
    assert sorted(it.line for it in found) == [at for at, line in enumerate(lines, 1) if re.search(pattern, line)] != []


def test_team_knowledge():
    settings = load("""
        sources = ["shop.bus.receive"]
        sinks = [{ name = "shop.db.run", kind = "sql" }, { name = "shop.sh.run", kind = "shell", argument = "line" }]
        sanitisers = [{ name = "shop.db.quote", kinds = ["sql"] }]
    """)
    assert settings.team == TeamKnowledge(
        ("shop.bus.receive",),
        (TeamSink("shop.db.run", "sql", 0), TeamSink("shop.sh.run", "shell", "line")),
        (TeamSanitiser("shop.db.quote", ("sql",)),),
    )


def test_every_example_in_the_manual_is_accepted():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert len(examples) > 3
    assert all(load(example) != Settings() for example in examples)
