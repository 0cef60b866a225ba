"""PyGithub, with retries that are bounded and never repeat a write blindly."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, TypeVar

from github import Auth, BadAttributeException, Github, GithubException
from github.PullRequest import PullRequest

from review_agent.errors import InputError
from review_agent.sources.github.proposal import Proposal, from_pull_request
from review_agent.sources.github.server import Server
from review_agent.version import VERSION

_ATTEMPTS = 3
_PATIENCE_SECONDS = 150.0
_RATE_LIMIT_SECONDS = 60.0
_WRITES_WITHOUT_PAUSE = 4
"""GitHub asks for a second between writes when there are many. Most runs make two."""
_NONSENSE = (BadAttributeException, RuntimeError, AssertionError, LookupError, TypeError, AttributeError)

Result = TypeVar("Result")


class GitHubError(InputError):
    def __init__(self, message: str, status: int | None = None, *, forbidden: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.forbidden = forbidden
        """The token may not do this. A rate limit is not that, although it can have the same status."""


class Client:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.github = Github(
            auth=Auth.Token(server.token) if server.token else None,
            base_url=server.api_url,
            user_agent=f"review-agent/{VERSION}",
            timeout=30,
            per_page=100,
            lazy=True,
            # PyGithub's own retry repeats a POST that may have been stored, and waits without limit.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,  # It would count each GraphQL query as one. See `write`.
        )
        self._patience = _PATIENCE_SECONDS
        self._writes = 0

    def close(self) -> None:
        self.github.close()

    def pull(self, repository: str, number: int) -> PullRequest:
        """Makes no request yet."""
        return self.github.get_repo(repository).get_pull(number)

    def proposal(self, repository: str, number: int) -> Proposal:
        """The pull request as it is now."""
        pull = self.call(f"read {repository}#{number}", lambda: self.pull(repository, number).raw_data)
        try:
            return from_pull_request(pull)
        except InputError as error:
            raise GitHubError(str(error)) from error

    def graphql(self, purpose: str, query: str, **variables: object) -> Any:
        return self.call(purpose, lambda: self.github.requester.graphql_query(query, variables)[1]["data"])

    def create(self, purpose: str, send: Callable[[], object], is_stored: Callable[[], bool]) -> None:
        """A write that must not happen twice. GitHub may store it and still answer with an error."""
        sent = False

        def send_unless_stored() -> None:
            nonlocal sent
            if not (sent and is_stored()):
                sent = True
                send()

        self.write(purpose, send_unless_stored)

    def write(self, purpose: str, send: Callable[[], object]) -> None:
        """A write that is safe to repeat."""
        self._writes += 1
        if self._writes > _WRITES_WITHOUT_PAUSE:
            time.sleep(1.0)
        self.call(purpose, send)

    def call(self, purpose: str, request: Callable[[], Result]) -> Result:
        """A request that is safe to repeat. `purpose` completes "Could not ..." in the `GitHubError`."""
        attempt = 0
        while True:
            attempt += 1
            try:
                return request()
            except GithubException as error:
                limited = _rate_limit_wait(error)
                wait = float(attempt) if limited is None and error.status >= 500 else limited
                forbidden = limited is None and error.status in (401, 403, 404)
                failure = self._failure(purpose, _answer(error), error.status, forbidden)
            except (OSError, ValueError) as error:
                wait = float(attempt)
                failure = self._failure(
                    purpose, f"no proper answer from {self.server.api_url} ({type(error).__name__})"
                )
            except _NONSENSE as error:
                wait = None
                failure = self._failure(purpose, f"the answer is not GitHub's ({type(error).__name__})")
            if wait is None or attempt == _ATTEMPTS or wait > self._patience:
                raise failure
            self._patience -= wait
            time.sleep(wait)

    def _failure(self, purpose: str, cause: str, status: int | None = None, forbidden: bool = False) -> GitHubError:
        cause = self.server.without_token(cause)[:400].rstrip(".")
        return GitHubError(f"Could not {purpose}: {cause}.", status, forbidden=forbidden)


def _answer(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = data.get("errors")
    parts = [data.get("message"), *(details if isinstance(details, list) else ())]
    said = "; ".join(str(part.get("message", part) if isinstance(part, dict) else part) for part in parts if part)
    return f"GitHub answered {error.status}" + (f" ({said})" if said else "")


def _rate_limit_wait(error: GithubException) -> float | None:
    """How long GitHub asks to be left alone, or None if this is no rate limit."""
    headers = error.headers or {}
    if error.status != 429 and not (error.status in (400, 403) and "rate limit" in _answer(error).lower()):
        return None
    if (seconds := str(headers.get("retry-after", ""))).isdecimal():
        return float(seconds)
    if (
        str(headers.get("x-ratelimit-remaining")) == "0"
        and (reset := str(headers.get("x-ratelimit-reset"))).isdecimal()
    ):
        return max(float(reset) - time.time(), 0.0) + 1
    return _RATE_LIMIT_SECONDS
