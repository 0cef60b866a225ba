"""What GitHub says of a pull request or a merge group."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from review_agent.core.records import record
from review_agent.errors import InputError

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_QUEUED_PULL = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


@record
class Proposal:
    """Commits that are proposed for a branch."""

    repository: str
    number: int | None
    """The pull request. For a merge group, the one that was queued, if its branch's name tells."""
    head: str
    recorded_base: str
    """Where the target branch stood when GitHub last noted it. It may have moved since."""
    target_branch: str = ""
    """Empty where `recorded_base` is what counts: in a merge group, and once a pull request is merged."""
    title: str = ""
    description: str = ""
    queued: bool = False
    from_fork: bool = False


def from_pull_request(pull: Mapping[str, Any]) -> Proposal:
    """From the API's object or an event's, which have the same shape."""
    try:
        head, base = pull["head"], pull["base"]
        return Proposal(
            repository=base["repo"]["full_name"],
            number=int(pull["number"]),
            head=_commit_id(head["sha"]),
            recorded_base=_commit_id(base["sha"]),
            target_branch="" if pull.get("merged") else base["ref"],
            title=pull.get("title") or "",
            description=pull.get("body") or "",
            from_fork=(head.get("repo") or {}).get("full_name") != base["repo"]["full_name"],
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _malformed("pull request", error) from error


def from_merge_group(group: Mapping[str, Any], repository: str) -> Proposal:
    try:
        queued = _QUEUED_PULL.search(group.get("head_ref") or "")
        head, base = _commit_id(group["head_sha"]), _commit_id(group["base_sha"])
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise _malformed("merge group", error) from error
    return Proposal(repository, int(queued[1]) if queued else None, head, base, queued=True)


def _commit_id(value: str) -> str:
    if not _COMMIT_ID.fullmatch(value):
        raise ValueError("not a commit id")
    return value


def _malformed(what: str, error: Exception) -> InputError:
    return InputError(
        f"The {what} is not described as GitHub describes one ({type(error).__name__}: {error}). "
        "Check GITHUB_EVENT_PATH and GITHUB_API_URL."
    )
