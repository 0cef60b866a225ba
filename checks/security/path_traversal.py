from dataclasses import replace

from review_agent.rule import HOLE, Detection, InjectionRule, Severity, Source, Taint, facts

from ..libraries.files import writes


class PathTraversal(InjectionRule):
    """A name that holds `../`, or that is an absolute path, leads out of the intended folder to any file that the
    process can read, overwrite or delete.

    A prefix test counts only once the path is resolved. A base name may still be `..`, which matters where a whole
    tree is removed, moved or copied. The name of an archive's member, of an attachment or of a download counts as
    input where a file is written under it.
    """

    id = "path-traversal"
    severity = Severity.CRITICAL
    cwe = (22,)
    summary = "Remote input chooses a file path"
    advice = "Resolve the path and check `is_relative_to(folder)`, or keep only `os.path.basename` of the name."
    sink = "path"
    target = "a file path"
    action = "the path is used"
    merges_uses = True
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

    def is_safe(self, taint: Taint) -> bool:
        return super().is_safe(taint) and not _may_be_the_parent(taint)

    def from_storage(self, taint: Taint) -> Detection | None:
        call = taint.event.call
        if not (call and writes(call) and _is_named_by_its_sender(taint)):
            return None
        found = self.route(taint, Severity.HIGH, f"A file is written under a name that {taint.label} supplies", None)
        doubt = "It goes through a check that is out of sight." if taint.has(facts.PRESUMED) else ""
        return replace(found, assumption="Whoever made it is assumed to be a stranger.", doubt=doubt)

    def remote_severity(self, taint: Taint) -> Severity:
        """Testing for a file shows only that it exists, and an empty folder does little harm."""
        if _may_be_the_parent(taint):
            return Severity.HIGH
        return Severity.MEDIUM if taint.detail == "probe" else self.severity


def _may_be_the_parent(taint: Taint) -> bool:
    """Whether a tree is named by a base name that stands alone, and that nothing keeps from being `..`."""
    known = taint.origin.facts
    is_refused = not known.isdisjoint({"path", facts.NO_PARENT, facts.NOT_DOTS})
    is_alone = not taint.is_spliced or taint.text.endswith(f"/{HOLE}")
    return taint.detail == "tree" and taint.origin.is_remote and facts.ONE_NAME in known and is_alone and not is_refused


def _is_named_by_its_sender(taint: Taint) -> bool:
    origin = taint.origin
    is_download = origin.source is Source.REPLY and "content-disposition" in map(str.lower, origin.path)
    return (is_download or taint.has(facts.FOREIGN)) and not taint.has(facts.INDIRECT)
