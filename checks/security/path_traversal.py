from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from review_agent.rule import (
    Detection,
    Event,
    InjectionRule,
    Operation,
    Origin,
    Severity,
    Standing,
    facts,
    regex,
)

from .privileges import is_given_by_an_administrator

_UPLOAD_NAME = regex(r":FILES\.(?:[^.]{1,80}\.){1,3}name(?:\.|$)")


class PathTraversal(InjectionRule):
    """A name that holds `../`, or that is an absolute path, leads out of the intended folder to any file that the
    process can read, overwrite or delete.

    A prefix test counts only once the path is resolved.
    """

    id = "path-traversal"
    category = "security"
    severity = Severity.CRITICAL
    cwe = (22,)
    summary = "Remote input chooses a file path"
    advice = "Resolve the path and check `is_relative_to(folder)`, or keep only `os.path.basename` of the name."
    events = ("path",)
    target = "a file path"
    action = "the path is used"
    fires = (
        """
        import os
        from flask import request

        def read():
            path = os.path.join("/srv/files", request.args["name"])
            if path.startswith("/srv/files/"):
                return open(path).read()  # fires
        """,
        {
            "base/export.py": """
                import os

                def save(name, data):
                    open("/srv/out/" + os.path.basename(name), "w").write(data)
                """,
            "export.py": """
                def save(name, data):
                    open("/srv/out/" + name, "w").write(data)  # fires
                """,
        },
    )
    silent = (
        """
        import os
        from flask import request

        def read():
            path = os.path.realpath(os.path.join("/srv/files", request.args["name"]))
            if path.startswith("/srv/files/"):
                return open(path).read()

        def save(name, data):
            open("/srv/out/" + name, "w").write(data)
        """,
    )

    def check_all(self, events: Sequence[Event[Operation]]) -> Iterator[Detection]:
        """A function that tests, opens and removes one path has one defect: the first of the worst."""
        seen: set[tuple[object, ...]] = set()
        for found in sorted(super().check_all(events), key=lambda found: -found.severity.rank):
            key = found.source, found.site.path, found.site.function, found.standing
            is_lesser = found.severity is Severity.MEDIUM and found.standing is Standing.DEFECT
            if key not in seen and not (is_lesser and (found.source,) in seen):
                seen |= {key, (found.source,)} if found.standing is Standing.DEFECT else {key}
                yield found

    def fears(self, origin: Origin) -> bool:
        """The server chooses where an upload is kept, its `file` is open, and Django cuts its name to the base."""
        is_open = origin.name.endswith(".file") and "UploadFile" in ast.unparse(origin.place.node)
        if _is_a_whole_path(origin) and is_given_by_an_administrator(origin):
            return False
        return ".temporary_file_path" not in origin.name and not is_open and not _UPLOAD_NAME.search(origin.name)

    def remote_severity(self, event: Event[Operation]) -> Severity:
        """Testing for a file shows only that it exists, and an empty folder does little harm."""
        return Severity.MEDIUM if event.sink and event.sink.detail == "probe" else self.severity


def _is_a_whole_path(origin: Origin) -> bool:
    """It is joined to no folder that it could leave. A joined part cannot be read as an option, which marks it."""
    return origin.built is None and not facts.is_safe(origin.facts, "argument")
