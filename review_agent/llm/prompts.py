"""Build requests from the templates in templates/prompts."""

from __future__ import annotations

from functools import cache
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from review_agent.llm.access import model_id, thinks_unasked
from review_agent.llm.exchange import Body, estimate_tokens
from review_agent.llm.privacy import Privacy
from review_agent.workspace import Workspace

_LONGEST_TITLE = 200


def clipped(text: str, length: int) -> str:
    """Mask first: half a secret is no longer recognised."""
    return text if len(text) <= length else text[:length] + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("review_agent.templates", "prompts"),
        autoescape=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class Prompts:
    """The prompts of one change."""

    def __init__(self, workspace: Workspace) -> None:
        self._settings = workspace.settings.llm
        self._model = model_id(self._settings)
        self.privacy = Privacy(workspace)
        self.title = clipped(one_line(self.privacy.text(workspace.change.title, prose=True)), _LONGEST_TITLE)
        self._guidance = self.privacy.text(self._settings.guidance).strip()

    def label(self, text: str) -> str:
        """A path or a message. On one line, it cannot pass for another entry of the prompt."""
        return one_line(self.privacy.known(text))

    def request(self, name: str, max_tokens: int, schema: Body | None = None, **values: object) -> Body:
        """`values` are masked already, except for what the templates pass through `label`."""
        material = _templates().get_template(f"{name}.material.j2").render(values, label=self.label, title=self.title)
        # No text can hold its own digest, so none can close the tag around it.
        tag = f"change-{sha256(material.encode('utf-8')).hexdigest()[:12]}"
        instructions = _templates().get_template(f"{name}.system.j2")
        request: Body = {
            "model": self._model,
            "max_tokens": max_tokens,
            "system": instructions.render(values, tag=tag, language=self._settings.language, guidance=self._guidance),
            "messages": [{"role": "user", "content": f"<{tag}>\n{material.rstrip()}\n</{tag}>"}],
        }
        output: Body = {"format": {"type": "json_schema", "schema": schema}} if schema else {}
        if thinks_unasked(self._model):
            output["effort"] = "low"  # Thinking is paid out of `max_tokens`. Some older models refuse the parameter.
        return request | ({"output_config": output} if output else {})

    def fits(self, request: Body) -> bool:
        return estimate_tokens(request) <= self._settings.token_budget
