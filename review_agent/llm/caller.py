"""Make calls side by side, repeat a failed one once, keep to a deadline and count what is spent."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from review_agent.core.usage import Usage
from review_agent.llm.exchange import Body, Failure, Reply, Transport, estimate_tokens, invalid_reply, too_late

Answer = TypeVar("Answer")
Question = tuple[Body, Callable[[Reply], Answer]]
"""A request, and what reads its reply or raises `Failure`."""

_USUAL_WAIT = 1.0


class Caller:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._lock = threading.Lock()
        self.usage = Usage()

    def ask(self, questions: Sequence[Question[Answer]], seconds: float) -> list[Answer | Failure]:
        """An answer or a failure for each question, within the time."""
        end = time.monotonic() + seconds
        outcomes: list[Answer | Failure] = [too_late() for _ in questions]

        def work(index: int) -> None:
            outcomes[index] = self._answer(questions[index], end)

        # A socket's timeout does not bound a reply that trickles in, and a pool would wait for its threads at exit.
        threads = [threading.Thread(target=work, args=(index,), daemon=True) for index in range(len(questions))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0.0, end - time.monotonic()))
        return list(outcomes)

    def _answer(self, question: Question[Answer], end: float) -> Answer | Failure:
        first = self._attempt(question, end)
        if not isinstance(first, Failure) or first.prospect != "repeat":
            return first
        wait = _USUAL_WAIT if first.wait is None else first.wait
        if time.monotonic() + wait >= end:
            return first
        time.sleep(wait)
        return self._attempt(question, end)

    def _attempt(self, question: Question[Answer], end: float) -> Answer | Failure:
        request, read = question
        left = end - time.monotonic()
        if left <= 0:
            return too_late()
        self._count(Usage(llm_calls=1))
        try:
            reply = self._transport.send(request, left)
            self._count(reply.usage)
            _check_ending(reply, request["max_tokens"])
            return read(reply)
        except Failure as failure:
            return failure

    def _count(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage


def _check_ending(reply: Reply, max_tokens: int) -> None:
    if reply.stop_reason == "refusal":
        raise Failure("the model refused to answer", "skip")
    # A shorter prompt asks for a shorter answer, but puts no limit on thinking.
    if reply.stop_reason == "max_tokens" and estimate_tokens(reply.text) < max_tokens / 2:
        raise Failure("the model's reply was cut off by its own thinking (choose another with --model)", "skip")
    if reply.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise Failure("the model's reply was cut off (lower llm.token-budget)", "skip")
    if reply.stop_reason not in ("end_turn", "tool_use"):
        raise invalid_reply()
