"""The comments on one pull request, as GitHub's API has them. Every method may raise `GitHubError`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from functools import cached_property

from github.IssueComment import IssueComment
from github.PullRequest import ReviewComment
from github.PullRequestComment import PullRequestComment

from review_agent.core.records import record
from review_agent.publish import markers
from review_agent.publish.markers import Marker
from review_agent.sources.github.client import Client, GitHubError

_ACTIONS_BOT = "github-actions[bot]"
_THREADS = """
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved viewerCanResolve resolvedBy { login } comments(first: 1) { nodes { id } } }
      }
    }
  }
}"""
_RESOLVE = "mutation Resolve($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
_VIEWER = "query Viewer { viewer { login } }"


@record
class Thread:
    id: str
    is_resolved: bool
    resolved_by: str
    can_resolve: bool


@record
class Remark:
    """An inline comment that an earlier run posted."""

    id: str
    marker: Marker
    body: str
    place: tuple[str, str, int | None]
    """The commit, path and line to which GitHub has followed it. The line is None once it was edited."""
    is_mine: bool
    """False for one of the Action's, seen with a person's token."""
    stored: PullRequestComment = field(repr=False, compare=False)

    @property
    def path(self) -> str:
        return self.place[1]


class Conversation:
    def __init__(self, client: Client, repository: str, number: int) -> None:
        self._client, self._repository, self._number = client, repository, number
        self._pull = client.pull(repository, number)

    @cached_property
    def _login(self) -> str:
        try:
            return self._client.call("tell whose token this is", lambda: self._client.github.get_user().login)
        except GitHubError as error:
            if not (error.forbidden and error.status == 403):
                raise
        # Only an installation's token is refused there. GraphQL names the app, with or without its suffix.
        login: str = self._client.graphql("tell whose token this is", _VIEWER)["viewer"]["login"]
        return login.removesuffix("[bot]") + "[bot]"

    def current_head(self) -> str:
        return self._client.proposal(self._repository, self._number).head

    def remarks(self) -> list[Remark]:
        return self._client.call("read the review comments", lambda: list(self._read_remarks()))

    def _read_remarks(self) -> Iterator[Remark]:
        for comment in self._pull.get_review_comments():
            marker = Marker.read(comment.body or "")
            if marker and comment.user and comment.user.login in (self._login, _ACTIONS_BOT):
                place = (comment.commit_id, comment.path, comment.line)
                yield Remark(comment.node_id, marker, comment.body, place, comment.user.login == self._login, comment)

    def threads(self) -> dict[str, Thread]:
        """By the id of each thread's first comment."""
        return self._client.call("read which threads are resolved", lambda: dict(self._read_threads()))

    def _read_threads(self) -> Iterator[tuple[str, Thread]]:
        owner, name = self._repository.split("/")
        variables = {"owner": owner, "name": name, "number": self._number, "after": None}
        while True:
            _, answer = self._client.github.requester.graphql_query(_THREADS, variables)
            page = answer["data"]["repository"]["pullRequest"]["reviewThreads"]
            for node in page["nodes"]:
                resolver = (node["resolvedBy"] or {}).get("login", "")
                for first in node["comments"]["nodes"]:
                    yield first["id"], Thread(node["id"], node["isResolved"], resolver, node["viewerCanResolve"])
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def has_write_access(self, login: str) -> bool:
        repository = self._client.github.get_repo(self._repository)
        permission = self._client.call(f"read {login}'s access", lambda: repository.get_collaborator_permission(login))
        return permission in ("admin", "write")

    def patches(self, paths: Collection[str]) -> dict[str, str]:
        """GitHub has none for a large diff, nor past a pull request's 3,000th file."""

        def read() -> dict[str, str]:
            found = {}
            for file in self._pull.get_files():
                if file.filename in paths:
                    found[file.filename] = file.patch or ""
                if len(found) == len(paths):
                    break
            return found

        return self._client.call("read the diff", read) if paths else {}

    def post_review(self, head: str, body: str, comments: Sequence[ReviewComment]) -> None:
        commit = self._client.github.get_repo(self._repository).get_commit(head)
        sent = {Marker.read(comment["body"]) for comment in comments}
        self._client.create(
            "post the inline comments",
            lambda: self._pull.create_review(commit, body, "COMMENT", list(comments)),
            # GitHub stores a review whole or not at all.
            lambda: any(remark.is_mine and remark.marker in sent for remark in self._read_remarks()),
        )

    def edit(self, remark: Remark, body: str) -> None:
        self._client.write("update an inline comment", lambda: remark.stored.edit(body))

    def resolve(self, thread: Thread) -> None:
        requester = self._client.github.requester
        self._client.write("resolve a thread", lambda: requester.graphql_query(_RESOLVE, {"id": thread.id}))

    def put_summary(self, text: str, *, only_update: bool) -> None:
        body = f"{markers.SUMMARY}\n{text}"
        summaries = self._client.call("read the comments", self._read_summaries)
        if summaries:
            self._client.write("update the summary", lambda: summaries[0].edit(body))
        elif not only_update:
            self._client.create(
                "post the summary", lambda: self._pull.create_issue_comment(body), lambda: bool(self._read_summaries())
            )
        # Two runs at once can each post one, and the second would go on showing an old verdict.
        for surplus in summaries[1:]:
            with suppress(GitHubError):
                self._client.write("delete a second summary", surplus.delete)

    def _read_summaries(self) -> list[IssueComment]:
        return [
            comment
            for comment in self._pull.get_issue_comments()
            if (comment.body or "").startswith(markers.SUMMARY) and comment.user and comment.user.login == self._login
        ]
