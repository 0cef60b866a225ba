"""A strict stand-in for GitHub, with one private repository and one pull request, both kept in real git."""

import itertools
import re
from dataclasses import dataclass, field

from support.github_http import Refusal, serve
from support.github_objects import NUMBER, REPOSITORY, Objects
from support.repos import Repo

BOT = "github-actions[bot]"
ACTIONS_TOKEN, FORK_TOKEN, PERSONAL_TOKEN = "made-up-actions-token", "made-up-fork-token", "made-up-personal-token"
NOT_ACCESSIBLE = "Resource not accessible by integration"
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_PULL = f"/api/v3/repos/{REPOSITORY}/pulls"
_ISSUE = f"/api/v3/repos/{REPOSITORY}/issues"
_ROUTES = {
    "GET /api/v3/user": "_get_user",
    "POST /api/graphql": "_graphql",
    f"GET {_PULL}/{NUMBER}": "_get_pull",
    f"GET {_PULL}/{NUMBER}/files": "_list_files",
    f"GET {_PULL}/{NUMBER}/comments": "_list_inline",
    f"POST {_PULL}/{NUMBER}/reviews": "_create_review",
    f"GET {_PULL}/comments/(\\d+)": "_get_inline",
    f"PATCH {_PULL}/comments/(\\d+)": "_edit_inline",
    f"GET {_ISSUE}/{NUMBER}/comments": "_list_comments",
    f"POST {_ISSUE}/{NUMBER}/comments": "_create_comment",
    f"PATCH {_ISSUE}/comments/(\\d+)": "_edit_comment",
    f"DELETE {_ISSUE}/comments/(\\d+)": "_delete_comment",
    f"GET /api/v3/repos/{REPOSITORY}/collaborators/([^/]+)/permission": "_get_permission",
}


@dataclass
class Fault:
    """An answer in place of the real one. With `stored`, the request takes effect first. Status 0 hangs up."""

    request: str
    status: int
    message: object = "Server Error"
    times: int = 1
    stored: bool = False
    headers: dict = field(default_factory=dict)


def _hunks(patch):
    return [[int(number or 1) for number in found.groups()] for found in _HUNK.finditer(patch)]


class GitHub:
    def __init__(self, folder, files, object_format="sha1"):
        self.repo = Repo(folder, object_format)
        self.recorded_base = self.head = self.repo.commit(files, "Start")
        self.repo.git("switch", "--quiet", "--create", "feature")
        self.title, self.head_repository, self.merged, self.public = "Add a feature", REPOSITORY, False, False
        self.logins = {ACTIONS_TOKEN: BOT, FORK_TOKEN: BOT, PERSONAL_TOKEN: "maria"}
        self.permissions = {"maria": "write", "dev": "read"}
        self.may_resolve = True
        self.comments, self.reviews, self.inline, self.resolvers = [], [], [], {}
        self.faults, self.calls, self.too_large = [], [], set()
        self.git_requests, self.git_is_down = 0, False
        self.pending_reviews = set()
        self.clock = None
        """A function that gives the time in seconds. With one, a burst of writes meets a secondary rate limit."""
        self._write_times = []
        self._ids = itertools.count(1)
        self._server = serve(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.objects = Objects(self.url)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    # What people do.

    def push(self, files=None, message="Update"):
        """Commit the files on the pull request's branch. With none, publish the branch as it stands."""
        self.head = self.repo.commit(files, message) if files else self.repo.git("rev-parse", "feature")
        for comment in self.inline:
            self._follow(comment)
        return self.head

    def advance_main(self, files):
        self.repo.git("switch", "--quiet", "main")
        commit = self.repo.commit(files, "Work on main")
        self.repo.git("switch", "--quiet", "feature")
        return commit

    def merge_commit(self):
        """The trial merge that a runner checks out."""
        self.repo.git("switch", "--quiet", "--detach", "main")
        self.repo.git("merge", "--quiet", "--no-ff", "--no-edit", self.head)
        self.repo.git("update-ref", f"refs/pull/{NUMBER}/merge", "HEAD")
        self.repo.git("switch", "--quiet", "feature")
        return self.repo.git("rev-parse", f"refs/pull/{NUMBER}/merge")

    def comment(self, login, body):
        self.comments.append(self.objects.issue_comment(next(self._ids), login, body))
        return self.comments[-1]

    def review(self, login, body, drafts):
        review = self.objects.review(next(self._ids), login, body, self.head)
        self.reviews.append(review)
        self.inline += [self.objects.review_comment(next(self._ids), login, review, draft) for draft in drafts]
        return review

    def resolve(self, comment, login):
        self.resolvers[comment["node_id"]] = login

    def pull(self):
        return self.objects.pull(
            title=self.title,
            head=self.head,
            head_repository=self.head_repository,
            base=self.recorded_base,
            merged=self.merged,
        )

    def writes(self):
        return [call for call in self.calls if call.method != "GET" and "query " not in str(call.body)[:20]]

    def _follow(self, comment):
        """GitHub moves a comment with its line, and drops the line once it is edited."""
        if "line" not in comment:
            return
        line = comment["line"]
        patch = self.repo.git("diff", "--unified=0", comment["commit_id"], self.head, "--", comment["path"])
        for old_start, old_count, _, new_count in _hunks(patch):
            if old_start <= line < old_start + old_count:
                del comment["line"]
                return
            comment["line"] += (new_count - old_count) * (old_start < line)
        comment["commit_id"] = self.head

    # The API.

    def may_read(self, token):
        return token in self.logins or (self.public and not token)

    def answer(self, call):
        self.calls.append(call)
        request = f"{call.method} {call.path}"
        fault = next((each for each in self.faults if each.times and re.search(each.request, request)), None)
        if not fault or fault.stored:
            try:
                call.status, call.answer = self._route(request, call)
            except Refusal as refusal:
                call.status, call.answer = refusal.status, refusal.answer
        if fault:
            fault.times -= 1
            answer = fault.message if str(fault.message).startswith(("<", "{")) else {"message": fault.message}
            call.status, call.answer, call.headers, call.scripted = fault.status, answer, fault.headers, True

    def _route(self, request, call):
        if not self.may_read(call.token):
            raise Refusal(401, "Bad credentials") if call.token else Refusal(404, "Not Found")
        if call.method != "GET" and call.path != "/api/graphql" and call.token in (FORK_TOKEN, ""):
            raise Refusal(403, NOT_ACCESSIBLE)
        if self.clock and call in self.writes():
            self._write_times.append(self.clock())
            if sum(self.clock() - time < 1 for time in self._write_times) > 10:
                raise Refusal(403, "You have exceeded a secondary rate limit")
        for pattern, name in _ROUTES.items():
            if found := re.fullmatch(pattern, request):
                return getattr(self, name)(call, *found.groups())
        raise Refusal(404, "Not Found")

    def _page(self, call, items):
        size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get("page", 1))
        if page * size < len(items):
            call.headers["Link"] = f'<{self.url}{call.path}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, [dict(item) for item in items[(page - 1) * size : page * size]]

    def _patches(self):
        """By path, from the merge base, for the first 3,000 files."""
        diff = self.repo.git_bytes("diff", "--no-renames", f"main...{self.head}").decode("utf-8", "replace")
        names = self.repo.git("diff", "--no-renames", "--name-only", "-z", f"main...{self.head}").split("\0")
        parts = ("\n" + diff).split("\ndiff --git ")[1:3001]
        patches = ("".join(part.partition("\n@@")[1:]).strip("\n") for part in parts)
        return {name: "" if name in self.too_large else patch for name, patch in zip(names, patches, strict=False)}

    def _get_user(self, call):
        if self.logins[call.token].endswith("[bot]"):
            raise Refusal(403, NOT_ACCESSIBLE)
        return 200, self.objects.profile(self.logins[call.token])

    def _get_pull(self, call):
        return 200, self.pull()

    def _get_permission(self, call, login):
        permission = self.permissions.get(login, "none")
        return 200, {"permission": permission, "role_name": permission, "user": None}

    def _list_files(self, call):
        return self._page(call, [self.objects.file(path, "modified", patch) for path, patch in self._patches().items()])

    def _list_inline(self, call):
        return self._page(call, self.inline)

    def _get_inline(self, call, id):
        return 200, dict(_by_id(self.inline, id))

    def _list_comments(self, call):
        return self._page(call, self.comments)

    def _create_comment(self, call):
        return 201, dict(self.comment(self.logins[call.token], _checked_body(call.body)))

    def _edit_comment(self, call, id):
        return 200, self._edit(self.comments, call, id)

    def _edit_inline(self, call, id):
        return 200, self._edit(self.inline, call, id)

    def _delete_comment(self, call, id):
        self.comments.remove(_by_id(self.comments, id))
        return 204, None

    def _edit(self, comments, call, id):
        # Like GitHub, it lets a token with write access edit anyone's comment.
        _by_id(comments, id)["body"] = _checked_body(call.body)
        return dict(_by_id(comments, id))

    def _create_review(self, call):
        request, patches = call.body, self._patches()
        if self.logins[call.token] in self.pending_reviews:
            raise Refusal(422, "Unprocessable Entity", "User can only have one pending review per pull request")
        if request.get("event") != "COMMENT" or request.get("commit_id") != self.head:
            raise Refusal(422, "Unprocessable Entity", "Only a COMMENT on the head is expected here")
        for draft in request["comments"]:
            _checked_body(draft)
            first, last = draft.get("start_line", draft["line"]), draft["line"]
            spans = [range(start, start + count) for _, _, start, count in _hunks(patches.get(draft["path"], ""))]
            if draft.get("side") != "RIGHT" or not any(last in span for span in spans):
                raise Refusal(422, "Unprocessable Entity", "Line could not be resolved")
            if "start_line" in draft and (first >= last or draft.get("start_side") != "RIGHT"):
                raise Refusal(422, "Unprocessable Entity", "The start line must precede the end line")
            if not any(first in span and last in span for span in spans):
                raise Refusal(422, "Unprocessable Entity", "The start line must be part of the same hunk as the line")
        return 200, self.review(self.logins[call.token], _checked_body(request), request["comments"])

    def _graphql(self, call):
        query, variables, login = call.body["query"], call.body["variables"], self.logins[call.token]
        may_resolve = self.may_resolve and call.token != FORK_TOKEN
        if "resolveReviewThread" in query:
            if not may_resolve:
                return 200, {"data": None, "errors": [{"type": "FORBIDDEN", "message": NOT_ACCESSIBLE}]}
            self.resolvers[variables["id"].removeprefix("T_")] = login
            return 200, {"data": {"resolveReviewThread": {"thread": {"id": variables["id"]}}}}
        if "reviewThreads" not in query:
            return 200, {"data": {"viewer": {"login": login}}}
        start = int(variables["after"] or 0)
        nodes = [
            {
                "id": f"T_{id}",
                "isResolved": id in self.resolvers,
                "viewerCanResolve": may_resolve and id not in self.resolvers,
                "resolvedBy": {"login": self.resolvers[id]} if id in self.resolvers else None,
                "comments": {"nodes": [{"id": id}]},
            }
            for id in (comment["node_id"] for comment in self.inline[start : start + 100])
        ]
        page = {"pageInfo": {"hasNextPage": start + 100 < len(self.inline), "endCursor": str(start + 100)}}
        return 200, {"data": {"repository": {"pullRequest": {"reviewThreads": page | {"nodes": nodes}}}}}


def _by_id(comments, id):
    for comment in comments:
        if comment["id"] == int(id):
            return comment
    raise Refusal(404, "Not Found")


def _checked_body(request):
    if not 0 < len(request.get("body", "")) <= 65_536:
        raise Refusal(422, "Validation Failed", "Body is missing or too long (maximum is 65536 characters)")
    return request["body"]
