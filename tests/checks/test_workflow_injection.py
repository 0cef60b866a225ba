import textwrap

import pytest

from review_agent.rule import TextFile
from review_agent_checks.security.workflow_injection import WorkflowInjection

TITLE = "${{ github.event.issue.title }}"


def found(text, path=".github/workflows/ci.yml"):
    return list(WorkflowInjection().check(TextFile(path, text)))


def workflow(steps, on="issues"):
    """The steps start on line 5."""
    return f"on: {on}\njobs:\n  one:\n    steps:\n" + textwrap.indent(steps.replace("TITLE!", TITLE), "      ")


@pytest.mark.parametrize(
    "expression",
    [
        "github.head_ref",
        "GitHub.Event.Comment.Body",
        "github.event['issue']['title']",
        "github.event.commits[0].message",
        "join(github.event.commits.*.author.name, ', ')",
        "github.head_ref || github.ref_name",
        "github.event_name == 'issues' && github.event.issue.body || 'none'",
        "format('{{{0}}}', github.event.issue.title)",
        "toJSON(github.event)",
    ],
)
def test_untrusted_text(expression):
    assert [item.site.line for item in found(workflow(f"- run: echo ${{{{ {expression} }}}}"))] == [5]


@pytest.mark.parametrize(
    "expression",
    [
        "github.event.issue.number",
        "github.event.pull_request.head.sha",
        "github.event.pull_request.base.ref",
        "github.event.issue.title == 'x'",
        "!github.event.issue.title",
        "contains(github.event.issue.body, 'x')",
        "github.head_ref && 'pull' || 'push'",
        "'github.event.issue.title'",
        "toJSON(github.event.issue.number)",
        "(" * 900,
    ],
)
def test_harmless_expressions(expression):
    assert found(workflow(f"- run: echo event ${{{{ {expression} }}}}")) == []


def test_only_scripts_count():
    assert found(workflow("- if: TITLE!\n  name: TITLE!\n  env:\n    T: TITLE!\n  run: echo $T  # TITLE!")) == []
    assert found(workflow("- uses: some/action@v1\n  with:\n    script: TITLE!\n    run: TITLE!")) == []
    assert len(found(workflow("- uses: actions/github-script@v7\n  with:\n    script: log('TITLE!')"))) == 1
    assert found(workflow("- run: echo TITLE!"), "config/ci.yml") == []
    assert found(workflow("- run: [echo TITLE!")) == []


@pytest.mark.parametrize("style", ["|", ">-"])
def test_points_at_the_expression_in_a_block(style):
    text = workflow(f"- run: {style}\n    echo ${{{{ github.sha }}}}\n\n    echo TITLE!\n")
    (detection,) = found(text)
    site = detection.site
    assert (site.line, text.split("\n")[7][site.column : site.end_column]) == (8, TITLE)


def test_follows_env_and_respects_shadowing():
    shared = f"env:\n  T: {TITLE}\n"
    (detection,) = found(shared + workflow("- run: |\n    a ${{ env.T }}\n    b ${{ env.T }}"))
    assert [step.line for step in detection.trace] == [2, 8]
    assert found(shared + workflow("- env: {T: fixed}\n  run: echo ${{ env.T }}")) == []
    assert found(workflow("- env:\n    T: TITLE!\n  run: a\n- run: echo ${{ env.T }}")) == []


def test_the_uses_of_one_variable_share_a_site():
    uses = found(f"env:\n  T: {TITLE}\n" + workflow("- run: a ${{ env.T }}\n- run: b ${{ env.T }}"))
    assert [(item.site.line, item.source.line) for item in uses] == [(7, 7), (7, 8)]


def test_composite_action():
    text = f"runs:\n  using: composite\n  steps:\n    - run: echo {TITLE}\n"
    assert [item.severity for item in found(text, "tools/greet/action.yaml")] == ["high"]


def test_severity_follows_who_can_reach_it():
    def severities(on, step="- run: echo ${{ github.head_ref }}"):
        return [item.severity for item in found(workflow(step, on))]

    assert severities("[push, pull_request_target]") == ["critical"]
    assert severities("pull_request") == ["high"]
    assert severities("workflow_dispatch") == []
    assert severities("issues", "- if: github.actor == 'owner'\n  run: echo TITLE!") == ["high"]
    branch = "- run: echo ${{ github.event.workflow_run.head_branch }}"
    assert severities("{workflow_run: {workflows: [ci]}}", branch) == ["critical"]
    assert severities("{workflow_run: {branches: [main]}}", branch) == []


@pytest.mark.parametrize(("on", "count"), [("workflow_run", 1), ("workflow_call", 1), ("push", 0)])
def test_another_runs_branch_is_empty_without_its_event(on, count):
    assert len(found(workflow("- run: echo ${{ github.event.workflow_run.head_branch }}", on))) == count
