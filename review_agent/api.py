"""What the commands do, as functions. See docs/api.md."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from review_agent import pipeline
from review_agent.core.change import WORKING_TREE, Change
from review_agent.core.plan import Plan
from review_agent.core.records import record
from review_agent.core.review import Review
from review_agent.core.usage import Cost
from review_agent.errors import InputError
from review_agent.llm.connection import connect
from review_agent.planner.document import read_plan
from review_agent.settings import Settings, load_settings
from review_agent.settings.gate import FailOn, with_fail_on
from review_agent.sources.local import open_change, repository_root
from review_agent.workspace import Workspace

StrPath = str | PathLike[str]


def review(
    repo: StrPath = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: str | bytes | None = None,
    whole_tree: bool = False,
    pr: str | None = None,
    plan: Plan | StrPath | None = None,
    config: StrPath | None = None,
    fail_on: FailOn | None = None,
    llm: bool = True,
    model: str | None = None,
    progress: Callable[[Plan], None] | None = None,
    hints: bool = False,
    imports: StrPath | Iterable[StrPath] = (),
    base_imports: StrPath | Iterable[StrPath] = (),
    advisories: StrPath | None = None,
) -> Review:
    """Review a change, as `review-agent review` does. `diff` is a patch's content. Raises `InputError`."""
    request = Request(repo, base, head, staged, diff, whole_tree, config, fail_on, llm, model, pr=pr, hints=hints)
    request = replace(request, imports=_paths(imports), base_imports=_paths(base_imports), advisories=advisories)
    return run_review(request, plan, progress)


def _paths(given: StrPath | Iterable[StrPath]) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, str | PathLike) else tuple(map(Path, given))


def plan(
    repo: StrPath = ".",
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: str | bytes | None = None,
    whole_tree: bool = False,
    pr: str | None = None,
    config: StrPath | None = None,
    llm: bool = True,
    model: str | None = None,
) -> Plan:
    """The plan that `review` would run. Raises `InputError`."""
    return run_planning(Request(repo, base, head, staged, diff, whole_tree, config, None, llm, model, pr=pr))


@record
class Request:
    """The inputs that every command shares. It and what follows serve the commands, and are not public."""

    repo: StrPath = "."
    base: str | None = None
    head: str | None = None
    staged: bool = False
    diff: str | bytes | None = None
    whole_tree: bool = False
    config: StrPath | None = None
    fail_on: FailOn | None = None
    llm: bool = True
    model: str | None = None
    own_files: tuple[Path, ...] = ()
    """The plan and the report. Saved in the working tree, they are no part of the change."""
    pr: str | None = None
    change: Change | None = None
    """A pull request that the caller has opened already."""
    hints: bool = False
    imports: tuple[Path, ...] = ()
    base_imports: tuple[Path, ...] = ()
    advisories: StrPath | None = None

    def __post_init__(self) -> None:
        if self.base_imports and self.whole_tree:
            raise InputError("--all has no base side. Leave out --import-base.")
        others = {"--base": self.base, "--head": self.head, "--staged": self.staged, "--all": self.whole_tree}
        for flag, value in (others | {"--diff": self.diff is not None}).items():
            if self.pr is not None and value:
                raise InputError(f"--pr and {flag} name different changes. Pass only one of them.")


def run_planning(request: Request) -> Plan:
    with open_workspace(request) as workspace, connect(workspace.settings.llm) as connection:
        planned = pipeline.plan(workspace, connection.advisor(workspace))
    return replace(planned, cost=Cost(notice=connection.notice)) if connection.notice else planned


def run_review(
    request: Request, saved: Plan | StrPath | None = None, progress: Callable[[Plan], None] | None = None
) -> Review:
    if saved is not None and not isinstance(saved, Plan):
        request = replace(request, own_files=(*request.own_files, Path(saved)))
        saved = read_plan(Path(saved))
    with open_workspace(request) as workspace:
        return replace(review_workspace(workspace, saved, progress), lists_hints=request.hints)


def review_workspace(
    workspace: Workspace, saved: Plan | None = None, progress: Callable[[Plan], None] | None = None
) -> Review:
    """With the model that the settings and the environment name, or a notice of why there is none."""
    with connect(workspace.settings.llm) as connection:
        result = pipeline.review(workspace, connection.advisor(workspace), saved=saved, progress=progress)
    return replace(result, notices=(*result.notices, connection.notice)) if connection.notice else result


@contextmanager
def open_workspace(request: Request) -> Iterator[Workspace]:
    with _open(request) as change:
        settings = load_settings(change, None if request.config is None else Path(request.config))
        workspace = Workspace(_without_own_files(change, request), _overridden(settings, request))
        _add_outside_results(workspace, request)
        yield workspace


def _add_outside_results(workspace: Workspace, request: Request) -> None:
    if request.advisories is not None:
        from review_agent.dependencies.opening import checked_source

        workspace.advisories = checked_source(request.advisories)
    if request.imports or request.base_imports:
        from review_agent.imported.loading import load_imports

        is_on_disk = workspace.change.head_label == WORKING_TREE
        checkout = repository_root(Path(request.repo)) if is_on_disk else Path(request.repo).resolve()
        load_imports(workspace, request.imports, request.base_imports, checkout)


def _open(request: Request) -> AbstractContextManager[Change]:
    if request.change:
        return nullcontext(request.change)
    if request.pr is not None:
        from review_agent.sources.github.opening import open_pull_request

        return open_pull_request(request.pr)
    diff = request.diff.encode("utf-8", "surrogateescape") if isinstance(request.diff, str) else request.diff
    return open_change(
        Path(request.repo),
        base=request.base,
        head=request.head,
        staged=request.staged,
        diff=diff,
        whole_tree=request.whole_tree,
    )


def _without_own_files(change: Change, request: Request) -> Change:
    own_files = (*request.own_files, *request.imports, *request.base_imports, *_paths(request.advisories or ()))
    if not own_files or request.change or request.pr or request.head or request.staged or request.diff is not None:
        return change
    root = repository_root(Path(request.repo))
    own = {path.resolve() for path in own_files}
    records = {path for path in own if request.advisories and path.is_dir() and root in path.parents}

    def is_own(path: Path) -> bool:
        return path in own or (
            path.suffix in (".json", ".yaml", ".yml", ".zip") and not records.isdisjoint(path.parents)
        )

    return replace(change, files=tuple(it for it in change.files if it.status != "added" or not is_own(root / it.path)))


def _overridden(settings: Settings, request: Request) -> Settings:
    if request.fail_on:
        settings = with_fail_on(settings, request.fail_on)
    llm = replace(settings.llm, enabled=request.llm, model=request.model or settings.llm.model)
    return replace(settings, llm=llm)
