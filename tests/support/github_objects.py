"""The JSON of GitHub's REST API, with every field that its description requires."""

TIME = "2026-01-01T00:00:00Z"
REPOSITORY = "acme/shop"
NUMBER = 7

_USER_ADDRESSES = (
    "avatar events followers following gists html organizations received_events repos starred subscriptions"
)
_REPOSITORY_ADDRESSES = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors deployments "
    "downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels "
    "languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams "
    "trees git ssh svn mirror"
)


def _addresses(names, under):
    return {f"{name}_url": f"{under}/{name}" for name in names.split()}


def _all(names, value):
    return dict.fromkeys(names.split(), value)


class Objects:
    def __init__(self, url):
        self.api = f"{url}/api/v3"
        self.page = f"{url}/{REPOSITORY}"
        self.repository_url = f"{self.api}/repos/{REPOSITORY}"
        self.pull_url = f"{self.repository_url}/pulls/{NUMBER}"
        self.issue_url = f"{self.repository_url}/issues/{NUMBER}"

    def user(self, login):
        url = f"{self.api}/users/{login}"
        kind = "Bot" if login.endswith("[bot]") else "User"
        fields = {"login": login, "id": 1, "node_id": "U_1", "url": url, "type": kind, "site_admin": False}
        return fields | {"gravatar_id": None} | _addresses(_USER_ADDRESSES, url)

    def profile(self, login):
        return (
            self.user(login)
            | _all("bio blog company email hireable location name", None)
            | _all("followers following public_gists public_repos", 0)
            | _all("created_at updated_at", TIME)
        )

    def repository(self, full_name):
        owner, name = full_name.split("/")
        url = f"{self.api}/repos/{full_name}"
        return (
            {"id": 1, "node_id": "R_1", "name": name, "full_name": full_name, "owner": self.user(owner), "url": url}
            | {"html_url": self.page, "clone_url": f"{self.page}.git", "default_branch": "main", "private": True}
            | _addresses(_REPOSITORY_ADDRESSES, url)
            | _all("description homepage language license", None)
            | _all("fork has_downloads has_issues has_projects has_wiki has_pages archived disabled", False)
            | _all("forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count", 0)
            | _all("pushed_at created_at updated_at", TIME)
        )

    def pull(self, *, title, head, head_repository, base, merged):
        def side(ref, sha, repository):
            return {"label": ref, "ref": ref, "sha": sha, "repo": self.repository(repository), "user": self.user("dev")}

        links = "comments commits statuses html issue review_comments review_comment self"
        return (
            {"id": 1, "node_id": "PR_1", "number": NUMBER, "url": self.pull_url, "issue_url": self.issue_url}
            | {"title": title, "user": self.user("dev"), "author_association": "MEMBER", "labels": []}
            | {"head": side("feature", head, head_repository), "base": side("main", base, REPOSITORY)}
            | {"state": "closed" if merged else "open", "merged": merged, "mergeable_state": "clean"}
            | {"_links": _all(links, {"href": self.pull_url})}
            | _addresses("comments commits diff html patch review_comment review_comments statuses", self.pull_url)
            | _all("assignee body closed_at merge_commit_sha merged_at milestone auto_merge mergeable merged_by", None)
            | _all("additions changed_files comments commits deletions review_comments", 0)
            | _all("locked maintainer_can_modify", False)
            | _all("created_at updated_at", TIME)
        )

    def file(self, path, status, patch):
        fields = {"filename": path, "status": status, "sha": None} | _all("additions changes deletions", 0)
        return fields | _addresses("blob contents raw", self.page) | ({"patch": patch} if patch else {})

    def _written(self, id, login, body):
        fields = {"id": id, "node_id": f"C_{id}", "user": self.user(login), "body": body, "html_url": self.page}
        return fields | {"author_association": "NONE"} | _all("created_at updated_at", TIME)

    def issue_comment(self, id, login, body):
        url = f"{self.repository_url}/issues/comments/{id}"
        return self._written(id, login, body) | {"url": url, "issue_url": self.issue_url}

    def review(self, id, login, body, commit):
        fields = {"state": "COMMENTED", "commit_id": commit, "pull_request_url": self.pull_url}
        return self._written(id, login, body) | fields | {"_links": _all("html pull_request", {"href": self.pull_url})}

    def review_comment(self, id, login, review, draft):
        return (
            self._written(id, login, draft["body"])
            | {"url": f"{self.repository_url}/pulls/comments/{id}", "pull_request_url": self.pull_url}
            | {"pull_request_review_id": review["id"], "diff_hunk": "", "path": draft["path"], "side": "RIGHT"}
            | {"line": draft["line"], "original_line": draft["line"], "start_line": draft.get("start_line")}
            | _all("commit_id original_commit_id", review["commit_id"])
            | {"_links": _all("self html pull_request", {"href": self.pull_url})}
        )
