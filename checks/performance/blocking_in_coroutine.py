from __future__ import annotations

import ast
from collections.abc import Iterator

from review_agent.rule import (
    Detection,
    Event,
    EventRule,
    Function,
    Mend,
    Operation,
    Place,
    Severity,
    dotted,
    last_name,
    regex,
    statements,
    targets_of,
    without_repeats,
)

_KINDS = {
    "sleep": ("a sleep", "Use `await asyncio.sleep(...)`."),
    "http": ("an HTTP request", "Use `httpx.AsyncClient`, aiohttp, or the library's own asynchronous client."),
    "network": ("a network call", "Use the library's asynchronous client, or `await asyncio.to_thread(...)`."),
    "process": ("a wait for a process", "Use `asyncio.create_subprocess_exec` and await it."),
    "file": ("file access", "Do it in `await asyncio.to_thread(...)`, or use `anyio.Path`."),
    "database": ("a database call", "Use the asynchronous API (`aget`, `AsyncSession`, asyncpg), or a thread."),
}
_PROMPTS = regex(r"(?<![\w.])input\(|\.prompt(?:_async)?\(")
_A_COMMAND = regex(r"(?:^|/)(?:__main__\.py|_?cli\.py|cli/|commands/)")
_WHOLE_TREES = frozenset({"rmtree", "copytree", "walk", "rglob", "extractall", "make_archive", "unpack_archive"})
_BUNDLED = regex(r"__file__|resources\.files\(")
_ANSWERS = regex(r"(?:Handler|View|Resource|Endpoint)\.\w{1,60}$")
_ROUTES = frozenset({"route", "api_route", "get", "post", "put", "patch", "delete", "websocket"})
_HOOKS = frozenset({"on_event", "before_serving", "after_serving", "before_server_start", "after_server_stop"})
_RUNS_ALONE = regex(r"^_?a?(?:main|start|serve|destroy|teardown)$|^_?init(?:_|iali)|startup|shutdown|lifespan")
"""Before anything is served, or after, a short wait holds up nobody."""


class BlockingInCoroutine(EventRule):
    """While a coroutine blocks, its event loop runs nothing else, so one slow call stalls every request in the
    process.

    Work that is handed to a thread or an executor is not reported.
    """

    id = "blocking-in-coroutine"
    category = "performance"
    severity = Severity.HIGH
    cwe = (400,)
    summary = "A coroutine makes a blocking call"
    advice = "Use an asynchronous equivalent, or `await asyncio.to_thread(...)`."
    aliases = ("ASYNC210", "ASYNC220", "ASYNC221", "ASYNC230", "ASYNC251")
    events = ("blocking",)
    fires = (
        """
        import time

        def wait():
            time.sleep(1)

        async def poll():
            wait()  # fires
        """,
    )
    silent = (
        """
        import asyncio
        import time

        async def poll():
            await asyncio.to_thread(time.sleep, 1)
            await asyncio.sleep(1)
        """,
    )

    def check_event(self, event: Event[Operation]) -> Iterator[Detection]:
        coroutine = event.coroutine
        if coroutine is None or event.sink is None or (event.call and event.call.awaited):
            return
        kind = event.sink.detail
        if (kind in ("file", "database") or len(event.chain) > 1) and _RUNS_ALONE.search(coroutine.name):
            return
        if _is_a_life_cycle_hook(coroutine):
            return
        if kind in ("file", "process") and _serves_nobody(coroutine):
            return
        # In Tornado applications, quick queries on the loop are a deliberate and common design.
        if kind == "database" and "from tornado" in coroutine.module.text:
            return
        if kind == "file" and event.chain and not _is_file_work_worth_moving(event, coroutine):
            return
        if kind == "file" and _reads_a_bundled_file(event):
            return
        if kind == "sleep" and len(event.chain) > 1 and _only_waits_to_retry(event):
            return
        what, advice = _KINDS[kind]
        if event.chain:
            advice = f"Hand the call to a thread with `await asyncio.to_thread(...)`, or make it a coroutine. {advice}"
        steps = [
            Place(coroutine.module, coroutine.node).step(f"`{coroutine.name}` runs on the event loop"),
            *(place.step(note) for place, note in event.chain),
            event.place.step(f"{what} blocks"),
        ]
        site = event.entry.site()
        yield Detection(
            self.id,
            Severity.MEDIUM if kind == "file" else self.severity,
            site,
            f"`{event.entry.code(40)}` blocks the event loop with {what}",
            advice,
            trace=without_repeats(steps),
            mend=Mend("async-sleep", site) if kind == "sleep" and not event.chain else None,
        )


def _is_a_life_cycle_hook(coroutine: Function) -> bool:
    """The framework runs it before the first request or after the last."""
    decorators = [last_name(it) for it in coroutine.node.decorator_list]
    is_repeated = any("repeat" in name for name in decorators)
    return not is_repeated and (coroutine.name == "lifespan" or not _HOOKS.isdisjoint(decorators))


def _serves_nobody(coroutine: Function) -> bool:
    """A script that runs its own loop, or a prompt that waits for its one user."""
    text = coroutine.module.text
    if _A_COMMAND.search(coroutine.module.path):
        return True
    if any(_PROMPTS.search(line) for line in coroutine.module.lines[coroutine.first_line : coroutine.last_line]):
        return True
    return all(sign in text for sign in ("__main__", "asyncio.run(", "ArgumentParser(")) and "serve" not in text


def _is_file_work_worth_moving(event: Event[Operation], coroutine: Function) -> bool:
    """A helper mostly reads a small file. That matters on each request, and a whole tree matters anywhere."""
    if len(event.chain) > 2 or any("__init__" in hop.note for hop in event.chain):
        return False
    is_routed = any(last_name(decorator) in _ROUTES for decorator in coroutine.node.decorator_list)
    serves = is_routed or "request" in coroutine.parameters or _ANSWERS.search(coroutine.qualname) is not None
    return (serves and len(event.chain) == 1) or last_name(event.place.node) in _WHOLE_TREES


def _reads_a_bundled_file(event: Event[Operation]) -> bool:
    """A file that ships beside the code is small, and in the system's cache."""
    node, function = event.place.node, event.function
    if event.loops or function is None:
        return False
    names = {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}
    made_by = [it for it in statements(function.node) if names.intersection(map(dotted, targets_of(it)))]
    is_fixed = not any(origin.is_remote or origin.kind == "parameter" for origin in event.value.all_origins())
    return is_fixed and any(_BUNDLED.search(ast.unparse(it)) for it in (node, *made_by))


def _only_waits_to_retry(event: Event[Operation]) -> bool:
    """Deep in a helper, a pause after a failure is seldom reached."""
    line, blocks = event.place.node.lineno, statements(event.function.node) if event.function else ()
    handlers = (handler for statement in blocks for handler in getattr(statement, "handlers", ()))
    return any(handler.lineno <= line <= handler.end_lineno for handler in handlers)
