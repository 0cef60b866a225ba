"""A ReAct reviewer: for each file in turn, the model picks a tool, sees the result and picks the next."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator

from review_agent.compare.tools import TOOLS, Comment, Misuse, Toolbox
from review_agent.core.change import ChangedFile
from review_agent.core.usage import Usage
from review_agent.core.words import counted
from review_agent.llm.caller import Caller
from review_agent.llm.exchange import Body, Failure, Reply, Transport, invalid_reply
from review_agent.llm.prompts import Prompts
from review_agent.workspace import Workspace

_MAX_TOKENS = 4_000
_MOST_FAILURES_IN_A_ROW = 3


class React:
    def __init__(self, workspace: Workspace, transport: Transport, step_limit: int) -> None:
        self._prompts = Prompts(workspace)
        self._toolbox = Toolbox(workspace, self._prompts)
        self._caller = Caller(transport)
        self._deadline = workspace.settings.llm.deadline
        self._step_limit = step_limit
        self._calls: Counter[str] = Counter()
        self._failures: dict[str, None] = {}
        self._finished = 0
        self._at_limit = 0

    @property
    def steps(self) -> int:
        return self._calls.total()

    @property
    def repeated_calls(self) -> int:
        """Tool calls that an earlier one matches in name and input, for whichever file it was made."""
        return self.steps - len(self._calls)

    @property
    def usage(self) -> Usage:
        return self._caller.usage

    @property
    def comments(self) -> tuple[Comment, ...]:
        return tuple(self._toolbox.comments)

    @property
    def failed(self) -> bool:
        return bool(self._failures)

    def notices(self) -> Iterator[str]:
        if self._failures:
            files = counted(len(self._toolbox.files), "file")
            yield f"It finished {self._finished} of {files}: {self._prompts.privacy.text('; '.join(self._failures))}."
        if self._at_limit:
            yield f"It reached its limit of {counted(self._step_limit, 'step')} on {counted(self._at_limit, 'file')}."

    def run(self) -> None:
        in_a_row = 0
        for file in self._toolbox.files:
            try:
                self._review(file)
            except Failure as failure:
                self._failures[str(failure)] = None
                in_a_row += 1
                if failure.prospect == "stop" or in_a_row == _MOST_FAILURES_IN_A_ROW:
                    return
            else:
                self._finished += 1
                in_a_row = 0

    def _review(self, file: ChangedFile) -> None:
        """Each file starts a new conversation, which is the cheaper way to run such a loop."""
        request = self._prompts.request("react", _MAX_TOKENS, file=file, step_limit=self._step_limit) | {"tools": TOOLS}
        last_step = self.steps + self._step_limit
        while self.steps < last_step:
            [reply] = self._caller.ask([(request, _with_sound_calls)], self._deadline)
            if isinstance(reply, Failure):
                raise reply
            results = [self._act(call, file) for call in _tool_calls(reply)[: last_step - self.steps]]
            if not results or None in results:
                return
            turns = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
            request = request | {"messages": [*request["messages"], *turns]}
        self._at_limit += 1

    def _act(self, call: Body, file: ChangedFile) -> Body | None:
        self._calls[json.dumps([call.get("name"), call.get("input")], sort_keys=True)] += 1
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            text = self._toolbox.use(call.get("name"), call.get("input"), file)
        except Misuse as misuse:
            return result | {"content": str(misuse), "is_error": True}
        return None if text is None else result | {"content": text}


def _tool_calls(reply: Reply) -> list[Body]:
    return [block for block in reply.content if block.get("type") == "tool_use"]


def _with_sound_calls(reply: Reply) -> Reply:
    calls = _tool_calls(reply)
    if bool(calls) != (reply.stop_reason == "tool_use") or not all(isinstance(call.get("id"), str) for call in calls):
        raise invalid_reply()
    return reply
