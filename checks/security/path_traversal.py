from review_agent.rule import InjectionRule, Severity, Taint


class PathTraversal(InjectionRule):
    """A name that holds `../`, or that is an absolute path, leads out of the intended folder to any file that the
    process can read, overwrite or delete.

    A prefix test counts only once the path is resolved.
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

    def remote_severity(self, taint: Taint) -> Severity:
        """Testing for a file shows only that it exists, and an empty folder does little harm."""
        return Severity.MEDIUM if taint.detail == "probe" else self.severity
