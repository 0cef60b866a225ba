import pytest

from review_agent.baseline import pairing
from review_agent.baseline.outcomes import compare
from review_agent.baseline.pairing import LineMap
from review_agent.core.change import ChangedFile, Hunk
from review_agent.rule import Detection, Severity, Site, Standing
from support.reviewing import OTHER_PASSWORD, PASSWORD, Danger, places, reviewed


def review(base, head):
    return reviewed(base, head, [Danger()])


def function(name, *statements):
    return f"def {name}(value):\n" + "".join(f"    {statement}\n" for statement in statements) + "\n\n"


FLOW = ("text = remote('host')", "danger('ping -c1 ' + text, timeout=5)")
FILLER = "".join(f"LIMIT_{number} = {number}\n" for number in range(30))


@pytest.mark.parametrize(
    "head",
    [
        pytest.param(FILLER + function("ping", *FLOW), id="shifted"),
        pytest.param(function("probe", *FLOW), id="function renamed"),
        pytest.param(function("ping", FLOW[0], "danger('ping -c3 ' + text, timeout=9)"), id="sink edited"),
        pytest.param(function("ping", "text = remote('name')", FLOW[1]), id="source edited"),
        pytest.param(function("probe", FLOW[0], "danger('ping -c3 ' + text, timeout=5)"), id="renamed and edited"),
        pytest.param(function("ping", *FLOW) + "    print(value)\n", id="lengthened after blank lines"),
        pytest.param({"app.py": FILLER, "net.py": FILLER + function("ping", *FLOW)}, id="moved"),
        pytest.param(
            {"app.py": FILLER, "net.py": FILLER + function("ping", FLOW[0], "danger('ping -c1 ' + text, timeout=9)")},
            id="moved and edited",
        ),
        pytest.param(function("ping", "run(value)") + FILLER + function("run", *FLOW), id="split"),
        pytest.param(function("ping", "danger('ping -c1 ' + value, timeout=5)"), id="severity fell"),
    ],
)
def test_an_old_defect_stays_silent_and_unfixed(head):
    result = review(function("ping", *FLOW), head)
    assert (result.findings, result.fixed, result.verdict) == ((), (), "pass")


def test_a_copy_is_the_one_that_is_new():
    result = review(function("ping", *FLOW), function("trace", *FLOW) + function("ping", *FLOW))
    assert [finding.function for finding in result.findings] == ["trace"]


def test_a_copy_in_the_same_function_has_its_own_fingerprint():
    once = review("", function("ping", "danger(value)"))
    twice = review(function("ping", "danger(value)"), function("ping", "danger(value)", "danger(value)"))
    assert places(twice.findings) == [("app.py", 3)]
    assert twice.findings[0].fingerprint != once.findings[0].fingerprint


def test_a_fingerprint_survives_shifts_reformatting_and_renamed_locals():
    first = review("", function("ping", *FLOW))
    second = review("", FILLER + function("ping", 'host = remote("host")', 'danger(\n"ping -c1 " + host, timeout=5)'))
    assert first.findings[0].fingerprint == second.findings[0].fingerprint


def test_a_new_route_into_an_old_sink_sits_on_the_line_that_was_added():
    head = function("ping", FLOW[0], "more = remote('flags')", "last = remote('size')", FLOW[1])
    [finding] = review(function("ping", *FLOW), head).findings
    assert finding.line == 3
    assert [[step.line for step in trace] for trace in (finding.trace, *finding.other_routes)] == [[3, 5], [4, 5]]
    assert finding.trace[0].code == "    more = remote('flags')"


def test_losing_a_route_is_not_new():
    assert review(function("ping", "more = remote('flags')", *FLOW), function("ping", *FLOW)).findings == ()


def test_a_severity_that_rose_is_new():
    [finding] = review(function("ping", "text = value", FLOW[1]), function("ping", *FLOW)).findings
    assert (finding.severity, finding.line) == ("critical", 2)


def test_removing_one_defect_does_not_pay_for_a_worse_one_elsewhere():
    result = review(function("old", "danger(value)"), function("new", "text = remote('x')", "danger(text)"))
    assert [finding.severity for finding in result.findings] == ["critical"]


def test_an_unrelated_defect_does_not_pair_with_a_removed_one():
    result = review(
        {"a.py": function("ping", "danger('ls ' + value)")}, {"b.py": function("f", "danger(load(x=1)[0])")}
    )
    assert (places(result.findings), places(result.fixed)) == ([("b.py", 2)], [("a.py", 2)])


@pytest.mark.parametrize(
    ("before", "after", "new", "fixed"),
    [
        ((), ("ordinary(value)",), 0, 0),
        (("guard()", "ordinary(value)"), ("ordinary(value)",), 1, 0),
        (("guard()", "ordinary(value)"), ("ordinary(value, 'r')",), 1, 0),
        (("guard()", "danger(value)"), ("danger(value)",), 1, 0),
        (("ordinary(value)",), ("danger(value)",), 1, 0),
        (("danger(value)",), ("guard()", "danger(value)"), 0, 1),
        (("danger(value)",), ("ordinary(value)",), 0, 1),
        (("guard()", "ordinary(value)"), (), 0, 0),
    ],
)
def test_guards(before, after, new, fixed):
    result = review(function("read", *before, "pass"), function("read", *after, "pass"))
    assert (len(result.findings), len(result.fixed)) == (new, fixed)


def test_a_guard_removed_with_its_function_says_nothing_about_another():
    base = {"a.py": FILLER + function("read", "guard()", "ordinary(value)"), "b.py": ""}
    assert review(base, {"a.py": FILLER, "b.py": function("write", "ordinary(value)")}).findings == ()


def test_a_guard_moved_to_another_function_leaves_the_first_exposed():
    guarded, bare = ("guard()", "danger(value)"), ("danger(value)",)
    result = review(function("a", *guarded) + function("b", *bare), function("a", *bare) + function("b", *guarded))
    assert ([each.function for each in result.findings], [each.function for each in result.fixed]) == (["a"], ["b"])


def test_another_secret_on_the_same_line_is_new():
    first = reviewed("", f'DB_PASSWORD = "{PASSWORD}"\n')
    second = reviewed(f'DB_PASSWORD = "{PASSWORD}"\n', f'DB_PASSWORD = "{OTHER_PASSWORD}"\n')
    assert places(second.findings) == places(second.fixed) == [("app.py", 1)]
    assert second.findings[0].fingerprint != first.findings[0].fingerprint


def nested(name, depth, *more):
    levels = [f"{'    ' * level}if value.part_{level} > {level}:" for level in range(depth)]
    return function(name, *more, *levels, f"{'    ' * depth}return value.total", "return None")


@pytest.mark.parametrize(
    ("base", "head", "figures"),
    [
        ("", nested("price", 4), ["nesting 4, limit 3"]),
        (nested("price", 3), nested("price", 4), ["nesting 3 → 4, limit 3"]),
        (nested("price", 4), nested("price", 5), ["nesting 4 → 5, limit 3"]),
        (nested("price", 5), nested("price", 4), []),
        (nested("price", 4), nested("cost", 4, "print(value)"), []),
        (nested("price", 5), function("price", "return _price(value)") + nested("_price", 5, "print(value)"), []),
        (nested("price", 4), nested("price", 4) + nested("cost", 4), ["nesting 4, limit 3"]),
    ],
)
def test_metrics_are_compared_as_numbers(base, head, figures):
    result = reviewed(base, head)
    assert [finding.message.rpartition(": ")[2] for finding in result.findings] == figures
    assert result.fixed == ()


def test_a_function_brought_within_its_limits_is_fixed():
    assert [finding.rule for finding in reviewed(nested("price", 4), nested("price", 3)).fixed] == ["complex-function"]


def test_pairing_compares_a_number_of_pairs_that_grows_with_the_detections(monkeypatch):
    count, compared = 3000, []
    real = pairing.likeness
    monkeypatch.setattr(pairing, "likeness", lambda one, other: compared.append(1) or real(one, other))

    def side(word):
        sites = (Site("a.py", line, line, code=f"Call run {line} of {line} {word}") for line in range(1, count + 1))
        return [Detection("danger", Severity.LOW, site, "") for site in sites]

    lines = LineMap([ChangedFile("a.py", "a.py", "modified", (Hunk(1, count, 1, count),))])
    result = compare(side("old"), side("new"), lines)
    assert (result.new, result.fixed, len(result.old)) == ([], [], count)
    assert len(compared) < 50 * count


@pytest.mark.parametrize("other_line", [5, 6], ids=["same sink", "another sink"])
def test_another_ordinary_value_at_base_does_not_answer_for_a_lost_guard(other_line):
    def use(name, line, standing):
        sink, source = Site("a.py", line, line, 0, 0, "read", "open $0"), Site("a.py", 1, 1, 0, 0, "read", name)
        return Detection("danger", Severity.MEDIUM, sink, "", source=source, standing=standing)

    base = [use("name", 5, Standing.GUARDED), use("folder", other_line, Standing.UNGUARDED)]
    result = compare(base, [use("name", 5, Standing.UNGUARDED)], LineMap([]))
    assert [route.source.code for outcome in result.new for route in outcome.routes] == ["name"]


RETURN_URL = """from django.shortcuts import redirect
def way_back(request):
    return request.GET.get("next") or request.POST.get("next")
def parameter(request, name):
    return request.GET[name]
"""


def views(call, *names):
    return "".join(f"def {name}(request):\n    return redirect({call})\n" for name in names)


def test_redirects_through_one_helper_are_one_finding():
    (finding,) = reviewed({}, {"app.py": RETURN_URL + views("way_back(request)", "add", "edit", "delete")}).findings
    assert {route[-1].line for route in (finding.trace, *finding.other_routes)} == {7, 9, 11}


def test_a_further_redirect_through_an_old_helper_is_new():
    base, head = (RETURN_URL + views("way_back(request)", *names) for names in (["add"], ["add", "edit"]))
    assert [finding.line for finding in reviewed({"app.py": base}, {"app.py": head}).findings] == [9]


def test_a_reader_of_any_parameter_does_not_join_redirects():
    head = RETURN_URL + views("parameter(request, 'to')", "add", "edit")
    assert [finding.line for finding in reviewed({}, {"app.py": head}).findings] == [7, 9]


def test_findings_that_read_the_same_are_one():
    head = RETURN_URL + views(
        "request.GET['to'], permanent=True) if request.user else redirect(request.GET['to']", "go"
    )
    assert [finding.line for finding in reviewed({}, {"app.py": head}).findings] == [7]
