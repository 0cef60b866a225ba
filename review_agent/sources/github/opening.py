"""Find a proposal's commits: in a checkout that has their history, or else in a repository fetched for the purpose."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from review_agent.core.change import Change
from review_agent.errors import InputError
from review_agent.sources.git import Git, complaint
from review_agent.sources.github.client import Client, GitHubError
from review_agent.sources.github.proposal import Proposal
from review_agent.sources.github.server import Server
from review_agent.sources.local import open_change
from review_agent.sources.revisions import find_commits, merge_base

_EVERYTHING = 2**31 - 1
_DEPTHS = (32, 512, _EVERYTHING)
_HEAD, _TARGET = "refs/review/head", "refs/review/target"


def open_pull_request(reference: str) -> AbstractContextManager[Change]:
    server = Server.from_environment(os.environ)
    return open_proposal(server, find_proposal(server, reference))


def find_proposal(server: Server, reference: str) -> Proposal:
    """The pull request that `--pr` names."""
    repository, number = server.locate(reference)
    with closing(Client(server)) as client:
        try:
            return client.proposal(repository, number)
        except GitHubError as error:
            if error.forbidden:
                mend = "Check the name and number. A private repository needs a valid GITHUB_TOKEN that can read it."
            else:
                mend = "Try again later." if server.token else "Try again later, or with a GITHUB_TOKEN."
            raise InputError(f"{error} {mend}") from error


@contextmanager
def open_proposal(server: Server, proposal: Proposal, checkout: Path | None = None) -> Iterator[Change]:
    """The change from the merge base to the proposal's own head. The checkout is never written to."""
    with ExitStack() as stack:
        start = _start_in_checkout(checkout, proposal) if checkout else None
        if checkout is None or start is None:
            scratch = tempfile.TemporaryDirectory(prefix="review-agent-", ignore_cleanup_errors=True)
            checkout = Path(stack.enter_context(scratch))
            start = _Download(checkout, server, proposal).merge_base()
        change = stack.enter_context(open_change(checkout, base=start, head=proposal.head))
        yield replace(change, title=proposal.title, description=proposal.description) if proposal.title else change


def _start_in_checkout(checkout: Path, proposal: Proposal) -> str | None:
    """The merge base, if the checkout can prove it and has the files."""
    with suppress(InputError):
        git = Git.discover(checkout) if checkout.is_dir() else None
        if git is None or None in find_commits(git, proposal.head, proposal.recorded_base) or _is_partial(git):
            return None
        if not proposal.target_branch:
            return merge_base(git, proposal.head, [proposal.recorded_base])
        branch, merged_into, merged = find_commits(
            git, f"refs/remotes/origin/{proposal.target_branch}", "HEAD^1", "HEAD^2"
        )
        tips = [tip for tip in (branch, merged_into if merged == proposal.head else None) if tip]
        # A tip that lacks the recorded base is left over from an earlier job.
        tips = [tip for tip in tips if _contains(git, tip, proposal.recorded_base)]
        if tips and branch not in tips:
            tips.append(proposal.recorded_base)
        # After a change of base, the trial merge may still be one with the old target. So it needs a second witness.
        starts = {merge_base(git, proposal.head, [tip]) for tip in tips}
        if len(starts) == 1 and proposal.head not in starts:
            return starts.pop()
    return None


def _is_partial(git: Git) -> bool:
    return not git.attempt("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$").returncode


def _contains(git: Git, tip: str, commit: str) -> bool:
    return not git.attempt("merge-base", "--is-ancestor", commit, tip).returncode


class _GitWithNetwork(Git):
    def _environment(self) -> dict[str, str]:
        environment = super()._environment()
        quiet = {name: value for name, value in environment.items() if not name.startswith(("GIT_TRACE", "GIT_CURL"))}
        # ssh is for people whose configuration rewrites the address.
        return quiet | {"GIT_ALLOW_PROTOCOL": "https:http:ssh", "GIT_ASKPASS": ""}


class _Download:
    def __init__(self, folder: Path, server: Server, proposal: Proposal) -> None:
        self._server, self._proposal = server, proposal
        self._address = f"{server.url}/{proposal.repository}.git"
        self._git = Git(folder, shallow=True)
        # git fetches only between repositories with the same hash, and its default depends on version and settings.
        hash_name = "sha1" if len(proposal.head) == 40 else "sha256"
        self._git.run("init", "--quiet", "--template=", f"--object-format={hash_name}")
        # These reach git through its environment, so the token is in no command line and no file.
        settings = {"credential.helper": "", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "300"}
        settings |= {"gc.auto": "0", "maintenance.auto": "false", "protocol.version": "2"}
        if server.token:
            settings[f"http.{server.url}/.extraHeader"] = f"Authorization: Basic {server.git_credentials}"
        self._network = _GitWithNetwork(folder, settings=settings)

    def merge_base(self) -> str:
        proposal = self._proposal
        if proposal.target_branch:
            with suppress(_NoSuchBranch):
                start = self._deepen_to_merge_base(f"refs/heads/{proposal.target_branch}")
                if start != proposal.head:
                    return start
        # The branch is gone, or has taken in the head since: a job was run again after the merge.
        return self._deepen_to_merge_base(proposal.recorded_base)

    def _deepen_to_merge_base(self, target: str) -> str:
        for depth in _DEPTHS[:-1]:
            self._fetch(target, depth)
            with suppress(InputError):
                return merge_base(self._git, self._proposal.head, [_TARGET])
        self._fetch(target, _DEPTHS[-1])
        return merge_base(replace(self._git, shallow=False), self._proposal.head, [_TARGET])

    def _fetch(self, target: str, depth: int) -> None:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", f"--depth={depth}")
        wanted = (f"+{self._proposal.head}:{_HEAD}", f"+{target}:{_TARGET}")
        for _ in range(2):
            done = self._network.attempt("fetch", *options, "--", self._address, *wanted)
            if not done.returncode:
                return
            if b"couldn't find remote ref refs/heads/" in done.stderr:
                raise _NoSuchBranch
        said = complaint(self._server.without_token(done.stderr.decode("utf-8", "replace")).encode("utf-8"))
        raise InputError(
            f"git cannot fetch {self._address}: {said.rstrip('.')}. Try again if that is a passing fault. "
            "If the repository is private, check that GITHUB_TOKEN has the permission `contents: read`."
        )


class _NoSuchBranch(Exception):
    pass
