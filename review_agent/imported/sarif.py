"""The part of SARIF 2.1.0 that is read. Whatever else a file holds is passed over."""

from __future__ import annotations

import json
import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from review_agent import limits
from review_agent.errors import InputError
from review_agent.settings.table import document_text

_MEND = "Have the tool write SARIF 2.1.0 to a file of its own."


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class Message(_Object):
    text: str = ""
    id: str = ""
    arguments: list[str] = []


class ArtifactLocation(_Object):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class Artifact(_Object):
    location: ArtifactLocation = Field(default_factory=ArtifactLocation)


class Region(_Object):
    start_line: int = 0
    start_column: int = 0
    end_line: int = 0
    end_column: int = 0


class PhysicalLocation(_Object):
    artifact_location: ArtifactLocation = Field(default_factory=ArtifactLocation)
    region: Region | None = None


class Location(_Object):
    physical_location: PhysicalLocation = Field(default_factory=PhysicalLocation)
    message: Message | None = None


class FlowStep(_Object):
    location: Location = Field(default_factory=Location)


class ThreadFlow(_Object):
    locations: list[FlowStep] = []


class CodeFlow(_Object):
    thread_flows: list[ThreadFlow] = []


class Suppression(_Object):
    status: str | None = None
    justification: str | None = None


class Reference(_Object):
    id: str = ""
    name: str = ""
    tool_component: Reference | None = None


class Relationship(_Object):
    target: Reference


class Properties(_Object):
    tags: list[str] | None = None
    security_severity: float | str | None = Field(None, alias="security-severity")


class Configuration(_Object):
    level: str = ""


class Descriptor(_Object):
    id: str = ""
    short_description: Message | None = None
    full_description: Message | None = None
    message_strings: dict[str, Message] = {}
    help_uri: str | None = None
    default_configuration: Configuration | None = None
    relationships: list[Relationship] | None = None
    properties: Properties | None = None


class Result(_Object):
    rule_id: str | None = None
    rule: Reference | None = None
    kind: str = "fail"
    level: str = ""
    message: Message
    locations: list[Location] | None = None
    code_flows: list[CodeFlow] | None = None
    suppressions: list[Suppression] | None = None
    baseline_state: str = ""


class Notification(_Object):
    level: str = "warning"
    message: Message = Field(default_factory=Message)
    locations: list[Location] = []


class Invocation(_Object):
    execution_successful: bool = True
    tool_execution_notifications: list[Notification] = []
    tool_configuration_notifications: list[Notification] = []

    @property
    def notifications(self) -> list[Notification]:
        return [*self.tool_execution_notifications, *self.tool_configuration_notifications]


class Component(_Object):
    name: str
    rules: list[Descriptor] | None = None


class Tool(_Object):
    driver: Component
    extensions: list[Component] = []


class Run(_Object):
    tool: Tool
    results: list[Result] | None = None
    """None if the tool did not get as far as results."""
    artifacts: list[Artifact] = []
    invocations: list[Invocation] = []
    original_uri_base_ids: dict[str, ArtifactLocation] = {}
    column_kind: str = ""


class Log(_Object):
    runs: list[Run]


def read_runs(path: Path) -> list[Run]:
    """Raises `InputError`, whose message quotes nothing of the file."""
    document = _document(path)
    if not isinstance(document, dict) or "runs" not in document:
        raise InputError(f"{path} is JSON, but not SARIF: it has no 'runs'. {_MEND}")
    if not str(document.get("version", "2.1.0")).startswith("2.1."):
        raise InputError(f"{path} is in another version of SARIF. {_MEND}")
    try:
        runs = Log.model_validate(document).runs
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(re.sub(r"\W", "?", str(part))[:30] for part in first["loc"][:12])
        raise InputError(f"{path} is not valid SARIF at {place}: {first['msg']}. {_MEND}") from None
    if not runs:
        raise InputError(f"{path} holds no run of any tool. Check that the tool ran.")
    if (count := sum(len(run.results or ()) for run in runs)) > limits.MAX_IMPORTED_RESULTS:
        raise InputError(
            f"{path} has {count:,} results, and the limit is {limits.MAX_IMPORTED_RESULTS:,}. "
            "Run the tool on fewer files, or with fewer rules."
        )
    return runs


def _document(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_IMPORT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the results {path}: {error.strerror}. Check that the tool ran.") from error
    if len(data) > limits.MAX_IMPORT_BYTES:
        raise InputError(
            f"{path} has over {limits.MAX_IMPORT_BYTES:,} bytes, which is the limit. Run the tool on fewer files."
        )
    text = document_text(data, str(path))
    if not text.strip():
        raise InputError(f"{path} is empty. Check that the tool ran.")
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}. {_MEND}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be SARIF. {_MEND}") from None
