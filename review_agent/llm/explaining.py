"""The explaining call of one check step. Its answer adds words and code to findings, and changes nothing else."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from review_agent.core.plan import Step
from review_agent.core.review import Explanation, Finding
from review_agent.llm.caller import Question
from review_agent.llm.evidence import Case, Evidence
from review_agent.llm.exchange import Body, Reply, invalid_reply
from review_agent.llm.patches import checked_patch
from review_agent.llm.prompts import Prompts, clipped, one_line
from review_agent.llm.replies import ExplainReply, FindingAdvice, parsed
from review_agent.workspace import Workspace

MAX_TOKENS = 10_000
MOST_FINDINGS = 12
"""However large the budget, a longer reply would be cut off or come too late."""
_LONGEST_TEXT = 1_200
_LONGEST_CODE = 4_000


class Explaining:
    def __init__(self, workspace: Workspace, prompts: Prompts, step: Step, findings: Sequence[Finding]) -> None:
        self._workspace = workspace
        self._prompts = prompts
        self._step = step
        self._total = len(findings)
        order = {path: place for place, path in enumerate(step.target_files)}
        first = sorted(findings, key=lambda each: (-each.severity.rank, order.get(each.path, len(order))))
        wanted = [Case(finding) for finding in first[:MOST_FINDINGS]]
        prompts.privacy.learn({path for case in wanted for path, _ in case.places})
        self._evidence = Evidence(workspace, prompts.privacy)
        self._cases: list[Case] = []
        self._wanted = wanted

    def question(self) -> Question[ExplainReply] | None:
        """The budget goes first to findings, worst first, and then to more of their code. None if not one fits."""
        for case in self._wanted:
            if not self._take([*self._cases, case]):
                break
        for index, case in enumerate(self._cases):
            self._take([*self._cases[:index], replace(case, wide=True), *self._cases[index + 1 :]])
        return (self._request(self._cases), self._read) if self._cases else None

    def _take(self, cases: list[Case]) -> bool:
        if fits := self._prompts.fits(self._request(cases)):
            self._cases = cases
        return fits

    def _request(self, cases: Sequence[Case]) -> Body:
        return self._prompts.request(
            "explain",
            MAX_TOKENS,
            ExplainReply.model_json_schema(),
            focus=self._prompts.privacy.text(self._step.focus),
            cases=cases,
            unlisted=self._total - len(cases),
            rules={case.finding.rule: case.finding.reason for case in cases},
            listing=self._evidence.listing(cases),
        )

    def _read(self, reply: Reply) -> ExplainReply:
        answer = parsed(ExplainReply, reply)
        known = {each.finding: each for each in answer.findings if 1 <= each.finding <= len(self._cases)}
        usable = [each for each in known.values() if each.why.strip()]
        if not usable:
            raise invalid_reply()
        return ExplainReply(findings=usable, common_cause=answer.common_cause)

    def explained(self, answer: ExplainReply, end: float) -> Iterator[tuple[Finding, Finding]]:
        """Each finding that the answer speaks of, as it was and as it is now. No code is checked after `end`."""
        for advice in sorted(answer.findings, key=lambda each: each.finding):
            case = self._cases[advice.finding - 1]
            yield case.finding, self._with(case, advice, check=time.monotonic() < end)

    def _with(self, case: Case, advice: FindingAdvice, check: bool) -> Finding:
        finding, why = case.finding, self._words(advice.why)
        if finding.fix or not advice.code.strip():
            return replace(finding, explanation=Explanation(why))
        shown = self._evidence.listing([case])
        if check and (fix := checked_patch(self._workspace, self._prompts.privacy, finding, shown, advice)):
            return replace(finding, explanation=Explanation(why), fix=fix)
        code = "\n\n".join(filter(None, ("\n".join(advice.imports), advice.code.strip("\n"))))
        return replace(finding, explanation=Explanation(why, clipped(self._prompts.privacy.code(code), _LONGEST_CODE)))

    def common_cause(self, answer: ExplainReply) -> str:
        return one_line(self._words(answer.common_cause)) if len(self._cases) > 1 else ""

    def _words(self, text: str) -> str:
        return clipped(self._prompts.privacy.known(text).strip(), _LONGEST_TEXT)
