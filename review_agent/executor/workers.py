"""Share jobs between this process and fresh interpreters. Whatever a worker does not deliver is done here.

`multiprocessing` would either fork, or run the caller's main script again in each worker.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Generic, TypeVar, cast

from review_agent.limits import GC_THRESHOLDS, on_a_roomy_stack

Job = TypeVar("Job")
Result = TypeVar("Result")

# -P keeps the current folder, which may be the reviewed code, off the module path.
_PROGRAM = ("-P", "-c", f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()")


def share_out(
    jobs: Sequence[Job],
    here: Callable[[Job], Result],
    elsewhere: Callable[[], Callable[[Job], Result]],
    processes: int,
) -> list[Result]:
    """The result of each job, in order. `elsewhere` is pickled, and makes a worker's counterpart of `here`."""
    board: _Board[Job, Result] = _Board(jobs, processes)
    threads = []
    with ExitStack() as workers:
        # An interpreter that is embedded or frozen, a rule that cannot be pickled, or no more processes or threads.
        with suppress(OSError, RuntimeError, pickle.PicklingError, AttributeError, TypeError):
            setup = pickle.dumps(elsewhere) if processes > 1 else b""
            for seat in range(1, processes):
                worker = _start()
                workers.callback(_stop, worker)
                thread = threading.Thread(target=_drive, args=(worker, setup, board, seat), daemon=True)
                thread.start()
                threads.append(thread)
        for index in board.take(0):
            board.results[index] = here(jobs[index])
        for thread in threads:
            while thread.is_alive():
                thread.join(0.2)  # Without a timeout, Windows does not deliver Ctrl-C.
    return [board.results[index] if index in board.results else here(job) for index, job in enumerate(jobs)]


class _Board(Generic[Job, Result]):
    """Each process has a run of neighbouring jobs. When that is done, it takes from the far end of the longest."""

    def __init__(self, jobs: Sequence[Job], processes: int) -> None:
        self.jobs = jobs
        self.results: dict[int, Result] = {}
        self._lock = threading.Lock()
        self._runs: list[deque[int]] = [deque() for _ in range(processes)]
        for index in range(len(jobs)):
            self._runs[index * processes // len(jobs)].append(index)

    def take(self, seat: int) -> Iterator[int]:
        while True:
            with self._lock:
                own, longest = self._runs[seat], max(self._runs, key=len)
                if not longest:
                    return
                index = own.popleft() if own else longest.pop()
            yield index


def _start() -> subprocess.Popen[bytes]:
    if getattr(sys, "frozen", False) or not os.path.basename(sys.executable or "").lower().startswith("py"):
        raise OSError("this program is no plain interpreter")
    command = [sys.executable, *_PROGRAM, *filter(None, sys.path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()


def _drive(worker: subprocess.Popen[bytes], setup: bytes, board: _Board[Job, Result], seat: int) -> None:
    questions, answers = cast(IO[bytes], worker.stdin), cast(IO[bytes], worker.stdout)
    with suppress(Exception):
        questions.write(setup)
        for index in board.take(seat):
            pickle.dump(board.jobs[index], questions)
            questions.flush()
            board.results[index] = _receive(answers)  # type: ignore[assignment]
    worker.kill()


def _receive(pipe: IO[bytes]) -> object:
    return pickle.load(pipe)  # review-agent: ignore[unsafe-deserialisation] both ends of the pipe are this program


def serve() -> None:
    """A worker's whole life. It ends when its pipe is closed."""
    gc.set_threshold(*GC_THRESHOLDS)
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    work = cast(Callable[[], Callable[[object], object]], _receive(questions))()
    while questions.peek(1):  # type: ignore[union-attr]
        answers.write(pickle.dumps(on_a_roomy_stack(lambda: work(_receive(questions)))))
        answers.flush()
