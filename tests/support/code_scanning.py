"""A stand-in for GitHub's code scanning and for the `upload-sarif` action."""


class Rejected(Exception):
    pass


def alerts(run):
    """The results that code scanning keeps of a SARIF run."""
    for invocation in run["invocations"]:
        levels = [notification["level"] for notification in invocation["toolExecutionNotifications"]]
        if not invocation["executionSuccessful"] or "error" in levels:
            raise Rejected("unsuccessful execution")
    if len(run["results"]) > 25_000:
        raise Rejected("too many results")
    return run["results"][:5_000]


def upload(inputs, permissions, checked_out=None):
    """The ref and commit that a private repository files the alerts under."""
    if bool(inputs.get("ref")) != bool(inputs.get("sha")):
        raise Rejected("one of ref and sha is given without the other")
    if permissions.get("security-events") != "write" or "actions" not in permissions:
        raise Rejected("Resource not accessible by integration")
    return inputs["ref"], checked_out or inputs["sha"]
