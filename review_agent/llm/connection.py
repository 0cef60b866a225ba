"""Connect to a model if there is one. Without one, nothing slow is imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from review_agent.core.records import record
from review_agent.llm.access import model_id, obstacle
from review_agent.llm.exchange import Failure, Transport
from review_agent.settings import LlmSettings
from review_agent.workspace import Workspace

if TYPE_CHECKING:
    from review_agent.llm.assistant import Assistant


@record
class Connection:
    transport: Transport | None = None
    notice: str = ""
    """Why there is no transport, unless none was wanted."""

    def advisor(self, workspace: Workspace) -> Assistant | None:
        if not self.transport:
            return None
        from review_agent.llm.assistant import Assistant

        return Assistant(workspace, self.transport)


@contextmanager
def connect(settings: LlmSettings) -> Iterator[Connection]:
    """Raises `InputError`."""
    if not settings.enabled:
        yield Connection()
        return
    model_id(settings)
    reason = obstacle(settings)
    if not reason:
        from review_agent.llm.sdk import SdkTransport

        try:
            transport = SdkTransport(settings.provider)
        except Failure as failure:
            reason = str(failure)
        else:
            with closing(transport):
                yield Connection(transport)
            return
    yield Connection(notice=f"No model was asked, since {reason}. Findings and verdict do not depend on it.")
