import json
import runpy
from pathlib import Path

import pytest

from review_agent.cli import main
from review_agent.compare.runs import compare
from review_agent.compare.showing import as_text
from review_agent.llm.connection import Connection, connect
from review_agent.llm.exchange import estimate_tokens
from support.anthropic_api import error, message, says, uses
from support.anthropic_models import file_of, good, only, shop
from support.reviewing import PASSWORD, workspace_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    repo = tmp_path_factory.mktemp("demo")
    runpy.run_path(str(ROOT / "fixtures" / "demo.py"))["build_sample"](repo)
    return ["compare", "--repo", str(repo), "--base", "HEAD~1", "--head", "HEAD"]


def compared(head, base=None, settings=None, step_limit=6):
    workspace = workspace_of(base or {}, head, settings=settings)
    with connect(workspace.settings.llm) as connection:
        return compare(workspace.change, workspace.settings, connection, step_limit)


def read(path, first_line=0):
    return "read_code", {"path": path, "first_line": first_line}


def results(call):
    return call.body["messages"][-1]["content"]


def first_turn(*calls):
    return only("react", lambda call: uses(*calls) if len(call.body["messages"]) == 1 else good(call))


def test_the_demo_scripted(demo, capsys):
    assert main([*demo, "--format", "json"]) == 0
    result = json.loads(capsys.readouterr().out)
    planned, react = result["plan_execute"], result["react"]
    assert (result["mode"], result["files"]) == ("scripted", 5)
    assert (planned["steps"], planned["llm_calls"], react["steps"], react["llm_calls"]) == (5, 4, 10, 10)
    assert sorted(map(str, planned["comments"])) == sorted(map(str, react["comments"])) != []
    assert all(run[name] > 0 for run in (planned, react) for name in ("input_tokens", "output_tokens"))
    assert main(demo) == 0
    table = capsys.readouterr().out
    assert ["Steps", "5", "10"] in [line.split() for line in table.splitlines()]
    assert "a lower bound for ReAct" in table and table.count("ANTHROPIC_API_KEY") == 1


def test_the_demo_against_the_stand_in(demo, model_service, capsys):
    assert main([*demo, "--format", "json"]) == 0
    output = capsys.readouterr()
    result = json.loads(output.out)
    assert result["mode"] == "live" and "up to 30 calls" in output.err
    assert (result["plan_execute"]["steps"], result["react"]["steps"], len(model_service.calls)) == (5, 10, 14)
    assert (result["plan_execute"]["input_tokens"], result["react"]["input_tokens"]) == (4 * 120, 10 * 120)
    assert [comment["text"] for comment in result["react"]["comments"]] == ["Look at this."] * 5
    assert main([*demo, "--no-llm"]) == 0 and len(model_service.calls) == 14


def test_a_step_limit_too_small_to_work_is_refused(demo, capsys):
    assert main([*demo, "--max-steps", "1"]) == 2
    assert "--max-steps must be 2 or more" in capsys.readouterr().err


def test_scripted_tokens_are_those_of_the_real_requests(model_service):
    workspace = workspace_of({}, shop(20))
    scripted = compare(workspace.change, workspace.settings, Connection())
    assert model_service.calls == []
    live = compared(shop(20))
    assert (scripted.react.steps, live.react.steps, live.plan_execute.usage.llm_calls) == (40, 40, 4)
    for run, is_react in ((scripted.react, True), (scripted.plan_execute, False)):
        sent = sum(estimate_tokens(call.body) for call in model_service.calls if (call.kind == "react") == is_react)
        assert 0.95 * sent < run.usage.input_tokens <= sent
    assert not any(PASSWORD in call.raw for call in model_service.calls)


def test_a_model_that_goes_in_circles_is_stopped_and_counted(model_service):
    model_service.model = only("react", lambda call: uses(read(file_of(call)), read(file_of(call))))
    react = compared(shop(2), step_limit=5).react
    assert (react.steps, react.usage.llm_calls, react.repeated_tool_calls) == (10, 6, 8)
    assert react.notices == ("It reached its limit of 5 steps on 2 files.",)


def test_only_files_of_the_change_can_be_read(model_service):
    base = {"old.py": "UNCHANGED = 1\n"}
    wrong = [read("old.py"), read("../app.py"), read("private/a.py"), ("run", {}), ("read_code", {"path": 3})]
    model_service.model = first_turn(*wrong, ("comment", {"path": "old.py", "comments": []}), read("app.py"))
    head = base | {"app.py": "x = 1\n", "private/a.py": "EXCLUDED = 1\n"}
    compared(head, base, 'exclude = ["private/"]', step_limit=9)
    *refused, allowed = results(model_service.calls[-1])
    assert [result["is_error"] for result in refused] == [True] * 6 and allowed["content"] == "+1|x = 1"
    assert "UNCHANGED" not in model_service.calls[-1].raw and "EXCLUDED" not in model_service.calls[-1].raw


def test_reading_shows_the_change_with_both_sides_masked(model_service):
    lines = [f"line_{number} = {number}\n" for number in range(1, 61)]
    old = "".join([*lines[:29], f'DB_PASSWORD = "{PASSWORD}"\n', *lines[30:]])
    model_service.model = first_turn(read("app.py"), read("app.py", 60), read("app.py", 61))
    compared({"app.py": "".join(lines)}, {"app.py": old})
    change, tail, beyond = (result["content"].split("\n") for result in results(model_service.calls[-1]))
    assert (change[:2], change[-1]) == (["...", " 20|line_20 = 20"], " 40|line_40 = 40")
    assert change[11:13] == [f'-|DB_PASSWORD = "{"*" * len(PASSWORD)}"', "+30|line_30 = 30"]
    assert (tail, beyond) == ([" 60|line_60 = 60"], ["There are no such lines."])


def test_a_deleted_file_is_read_and_a_long_one_is_cut(model_service):
    compared({"long.txt": "a line of text\n" * 5_000}, {"gone.py": "x = 1\n"}, "[llm]\ntoken-budget = 2000")
    gone, long = (results(call)[0]["content"] for call in model_service.of_kind("react")[1::2])
    assert gone == "-|x = 1"
    assert long.endswith("Read on with first_line.)") and estimate_tokens(long) < 2_100


@pytest.mark.parametrize(
    ("response", "calls"), [(error(401), 1), (error(529), 6), (message(stop_reason="tool_use"), 6)]
)
def test_a_failing_service_ends_the_loop_early(model_service, response, calls):
    model_service.model = only("react", lambda call: response)
    react = compared(shop()).react
    assert (react.complete, react.usage.llm_calls) == (False, calls)
    assert react.notices[0].startswith("It finished 0 of 5 files: the model")


def test_an_incomplete_comparison_exits_with_3(demo, model_service, capsys):
    model_service.model = lambda call: error(401)
    assert main(demo) == 3
    assert "ReAct: It finished 0 of 5 files" in capsys.readouterr().out


def test_a_model_that_uses_no_tool_takes_no_step(model_service):
    model_service.model = only("react", lambda call: says("Fine."))
    react = compared(shop(2)).react
    assert (react.steps, react.usage.llm_calls, react.comments) == (0, 2, ())


def test_comments_are_shown_as_text(model_service):
    remark = {"line": 1, "text": "\x1b[2J ##[error]x\n::warning::y"}
    model_service.model = first_turn(("comment", {"path": "app.py", "comments": [remark]}))
    table = as_text(compared({"app.py": "x = 1\n"}))
    assert "  app.py:1  \\x1b[2J ##\\[error]x ::warning::y\n" in table


def test_the_sweep_measures_and_plots(tmp_path):
    sweep = runpy.run_path(str(ROOT / "benchmarks" / "sweep.py"))
    points = [sweep["measure"](files) for files in (1, 5)]
    assert [(point.files, point.plan_execute.steps, point.react.steps) for point in points] == [(1, 5, 2), (5, 5, 10)]
    assert sweep["plot"](points).count("<polyline") == 6
