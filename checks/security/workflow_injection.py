from __future__ import annotations

import re
from collections.abc import Iterator

from review_agent.rule import Detection, Severity, Site, TextFile, TextRule, TraceStep

from .workflows.expressions import contexts, expressions

_WORKFLOW_PATH = r"(?:^|/)(?:\.github/workflows/[^/]+|action)\.ya?ml$"
_EXAMPLE = """
    on: issues
    jobs:
      greet:
        runs-on: ubuntu-latest
        steps:
          - env:
              TITLE: ${{ github.event.issue.title }}
"""


class WorkflowInjection(TextRule):
    """GitHub pastes the value of a `${{ }}` expression into a script before the script runs. A title, a comment, a
    branch name or a commit message is written by whoever opens the issue or pull request, so with a quote in it they
    run their own commands with the job's token and secrets. That is critical under an event that strangers can cause
    and that has the repository's rights, such as `issues` or `pull_request_target`.
    """

    id = "workflow-injection"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (94, 78)
    looks_for = "workflow injection"
    summary = "Text that a stranger writes is pasted into a workflow's script"
    advice = 'Put the expression in the step\'s `env:` and read the variable: `"$NAME"`, or `process.env.NAME`.'
    fires = ({".github/workflows/greet.yml": _EXAMPLE + '            run: echo "${{ env.TITLE }}"  # fires\n'},)
    silent = ({".github/workflows/greet.yml": _EXAMPLE + '            run: echo "$TITLE"\n'},)

    def reads(self, path: str) -> bool:
        return re.search(_WORKFLOW_PATH, path) is not None

    def check(self, file: TextFile) -> Iterator[Detection]:
        if not self.reads(file.path) or not _may_paste_untrusted_text(file.text):
            return
        from .workflows.scripts import injections

        # The uses of one variable are routes into one finding, at the first of them.
        first_uses: dict[tuple[str, int], Site] = {}
        for found in injections(file.text):
            first, last = found.route[0], found.route[-1]
            use = Site(file.path, last.line, last.line, last.column, last.end_column, code=found.context)
            site = first_uses.setdefault((found.context, first.line), use)
            trace = tuple(TraceStep(file.path, step.line, step.note) for step in found.route)
            severity = Severity.CRITICAL if found.privileged else Severity.HIGH
            message = f"`{found.context}`, which a stranger can write, is pasted into {found.target}"
            yield Detection(self.id, severity, site, message, trace=trace, source=use)


def _may_paste_untrusted_text(text: str) -> bool:
    """Cheap, and spares most workflows the import of the YAML parser."""
    return any(context.is_untrusted for match in expressions(text) for context in contexts(match[1]))
