from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial
from sys import stdlib_module_names

from review_agent.rule import (
    Concurrency,
    Define,
    Event,
    FlowRule,
    Function,
    Invoke,
    Mend,
    Pass,
    Place,
    Severity,
    Sink,
    Source,
    Standing,
    dotted,
    follows_a_failure,
    last_name,
    uses,
)

from ..libraries.database_operations import Query

_KINDS = {
    "sleep": ("a sleep", "Use `await asyncio.sleep(...)`."),
    "http": ("an HTTP request", "Use `httpx.AsyncClient`, aiohttp, or the library's own asynchronous client."),
    "network": ("a network call", "Use the library's asynchronous client, or `await asyncio.to_thread(...)`."),
    "process": ("a wait for a process", "Use `asyncio.create_subprocess_exec` and await it."),
    "workers": ("a wait for a pool's workers", "Do it in `await asyncio.to_thread(...)`, or pass `wait=False`."),
    "file": ("file access", "Do it in `await asyncio.to_thread(...)`, or use `anyio.Path`."),
    "key": ("work on a password or key, which is slow by design", "Do it in `await asyncio.to_thread(...)`."),
    "database": ("a database call", "Use the asynchronous API (`aget`, `AsyncSession`, asyncpg), or a thread."),
}
_BRIEF = ("database", "network", "file")
_WHOLE_TREES = frozenset({"rmtree", "copytree", "walk", "rglob", "extractall", "make_archive", "unpack_archive"})


class BlockingInCoroutine(FlowRule):
    """While a coroutine blocks, its event loop runs nothing else, so one slow call stalls every request in the
    process.

    Work that is handed to a thread or an executor is not reported. It is a hint if the coroutine has its loop to
    itself, or if it, or the coroutines beside it, already made brief calls before the change. So is a quick call
    such as `path.exists()`, unless the change takes it out of a thread or the same file gives it to one elsewhere.
    A call that is not known to block is reported if the change takes it out of a thread.
    """

    id = "blocking-in-coroutine"
    category = "performance"
    severity = Severity.HIGH
    cwe = (400,)
    summary = "A coroutine makes a blocking call"
    advice = "Use an asynchronous equivalent, or `await asyncio.to_thread(...)`."
    aliases = ("ASYNC210", "ASYNC220", "ASYNC221", "ASYNC230", "ASYNC251")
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

    def check(self, run: Pass) -> None:
        for definition in run.events(Define):
            if isinstance(definition.place.node, ast.AsyncFunctionDef):
                _check_calls_that_left_a_thread(run, definition.place)
        waits = [it for it in run.sinks("blocking", "brief wait") if it.coroutine and not (it.call and it.call.awaited)]
        for event in waits:
            is_deferred = event.operation.kind != "blocking" and ast.Lambda in map(type, event.place.parents())
            if event.coroutine and not is_deferred:
                alike = {it.entry for it in waits if _have_one_mend(it.operation, event.operation)}
                _report(run, event, event.coroutine, is_one_of_several=len(alike) > 1)


def _check_calls_that_left_a_thread(run: Pass, coroutine: Place) -> None:
    """Of a call that no table knows, the base side shows that it blocks: it was kept off the loop there."""
    module, concurrency = coroutine.module, run.fact(Concurrency)
    kept_off = concurrency.kept_off_the_loop(coroutine)
    for callee in kept_off:
        run.report(replace(module.site(callee), function=coroutine.site().function), "", standing=Standing.GUARDED)
    known = {it.entry.node for it in (*run.events(Invoke), *run.sinks("blocking", "brief wait"))}
    for call in concurrency.plain_calls(coroutine.node):
        # A coroutine that still hands the call on in another branch has chosen when it is worth a thread.
        is_judged = call in known or dotted(call.func) in map(dotted, kept_off)
        if not is_judged and run.library_name(coroutine, call.func).partition(".")[0] not in stdlib_module_names:
            message = f"`{Place(module, call.func).code(40)}` was kept off the event loop, and now runs on it"
            assumption = "It is taken to block, since it was handed to a thread or a helper before."
            site, cause = module.site(call.func), coroutine.site()
            run.report(site, message, standing=Standing.UNGUARDED, assumption=assumption, cause=cause)


def _have_one_mend(one: Sink, other: Sink) -> bool:
    """Slow work on a key goes to a thread, and takes the brief calls around it along."""
    kinds = {one.detail, other.detail}
    return one.family == other.family or (one.kind == other.kind and "key" in kinds and kinds <= {"key", *_BRIEF})


def _report(run: Pass, event: Event[Sink], coroutine: Function, is_one_of_several: bool) -> None:
    kind, site, start = event.operation.detail, event.entry.site(), Place(coroutine.module, coroutine.node)
    what, advice = _KINDS[kind]
    if event.chain:
        advice = f"Hand the call to a thread with `await asyncio.to_thread(...)`, or make it a coroutine. {advice}"
    loops = [it.loop.place for it in event.loops if not it.loop.is_bounded and it.at != event.entry]
    tables = [it.place for it in run.events(Query) if it.operation.is_unfiltered and it.entry == event.entry]
    lengthy = [*tables, *loops]
    is_brief = kind in _BRIEF and not lengthy and last_name(event.place.node) not in _WHOLE_TREES
    message = f"`{event.entry.code(40)}` blocks the event loop with {what}" + ", in a loop" * bool(loops)
    calls = [place.step(note) for place, note in event.chain]
    trace = [start.step(f"`{coroutine.name}` runs on the event loop"), *calls, event.place.step(f"{what} blocks")]
    severity = Severity.MEDIUM if kind == "file" else Severity.HIGH
    report = partial(run.report, message=message, severity=severity, advice=advice, trace=trace)
    if (quick := _is_quick(run, event)) and isinstance(event.entry.node, ast.Call):
        # However quick, it is a finding if the change has taken it out of a thread.
        report(event.entry.module.site(event.entry.node.func), standing=Standing.UNGUARDED)
    doubt = quick or _holds_up_nobody(run, event, coroutine)
    # A coroutine's calls of these kinds have one mend: a thread, another client, or a plain `def`.
    shares_a_mend = kind in (*_BRIEF, "key") and is_one_of_several
    report(
        site,
        mend=Mend("async-sleep", site) if kind == "sleep" and not event.chain else None,
        cause=lengthy[0].site() if lengthy else start.site() if shares_a_mend else None,
        habit="made brief blocking calls" * (is_brief and event.operation.kind == "blocking" and doubt == quick),
        doubt=doubt,
    )


def _holds_up_nobody(run: Pass, event: Event[Sink], coroutine: Function) -> str:
    if any(it.operation.effect == "prompt" and it.function is coroutine for it in run.sinks("effect")):
        return f"`{coroutine.name}` waits at a prompt for its one user."
    if run.fact(Concurrency).is_alone(coroutine, event.entry.node):
        return f"`{coroutine.name}` has its event loop to itself here, so nothing else waits."
    return ""


def _is_quick(run: Pass, event: Event[Sink]) -> str:
    kind, place, origins = event.operation.detail, event.place, event.value.all_origins()
    if event.operation.kind == "brief wait":
        is_avoided = last_name(place.node) in map(last_name, run.fact(Concurrency).handed_to_threads(place.module.tree))
        return "" if is_avoided else "It moves no contents, and such a call is mostly quick."
    if kind == "database" and run.imports(event.entry.module, "tornado"):
        return "In Tornado applications, quick queries on the loop are a deliberate and common design."
    if kind == "sleep" and len(event.chain) > 1 and follows_a_failure(place.block, place.node):
        return "It is a pause after a failure, deep in a helper."
    if kind != "file" or (last_name(place.node) in _WHOLE_TREES and len(event.chain) <= 2):
        return ""
    is_chosen = any(it.is_remote or it.source is Source.LOOP for it in origins)
    if event.chain and not (is_chosen and len(event.chain) == 1):
        return "A helper uses a file that neither a request nor a loop chooses, and such files are mostly small."
    made_from = (uses.behind(place.block, it) for it in ast.walk(place.node) if isinstance(it, ast.expr))
    is_given = is_chosen or any(it.source is Source.PARAMETER for it in origins)
    if not is_given and any({"__file__", "resources.files"} & uses.names_in(it) for it in made_from):
        return "The file ships beside the code, so it is small and in the system's cache."
    return ""
