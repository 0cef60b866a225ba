"""Run git so that it only reads, starts no other program, and answers the same under any configuration."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path

from review_agent.core.records import record
from review_agent.errors import InputError
from review_agent.limits import MAX_FILE_BYTES

_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.bigFileThreshold": str(MAX_FILE_BYTES),
    "core.packedGitWindowSize": "16m",  # These three keep the memory of each process's `cat-file` small.
    "core.packedGitLimit": "64m",
    "core.deltaBaseCacheLimit": "32m",
    "core.warnAmbiguousRefs": "false",
    "submodule.recurse": "false",
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # Stops a lazy fetch in versions that do not know the variable above.
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ATTR_NOSYSTEM": "1",
    "LC_ALL": "C",
}
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
_DROPPED = (*_LOCATIONS, "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_FLUSH", "GIT_CONFIG")


class GitError(InputError):
    """A git command failed."""


def path_text(raw: bytes) -> str:
    """A file name that can be printed and stored, whatever its bytes."""
    return raw.decode("utf-8", "backslashreplace")


@record
class Git:
    root: Path
    """The top of the working tree, or the repository itself if it has none."""
    has_work_tree: bool = False
    shallow: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    locations: dict[str, str] = field(default_factory=dict)

    @classmethod
    def discover(cls, folder: Path) -> Git | None:
        """The repository that holds this folder, if there is one."""
        # A hook is told which index to read, but that says nothing about a repository somewhere else.
        names = _LOCATIONS if folder.samefile(os.curdir) else ()
        git = cls(folder, locations={name: os.path.abspath(os.environ[name]) for name in names if os.environ.get(name)})
        done = git.attempt("rev-parse", "--is-inside-work-tree", "--is-shallow-repository", "--show-cdup")
        if done.returncode:
            if b"not a git repository" in done.stderr:
                return None
            raise GitError(f"git cannot open the repository at {folder}: {complaint(done.stderr)}")
        inside, shallow, way_up = [*os.fsdecode(done.stdout).split("\n"), ""][:3]
        root = (folder.resolve() / way_up if inside == "true" else folder).resolve()
        return replace(git, root=root, has_work_tree=inside == "true", shallow=shallow == "true")

    def without_filters(self) -> Git:
        """For commands that look at the working tree, where git would run each file's clean filter."""
        keys = self.attempt("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout
        drivers = {os.fsdecode(key).rpartition(".")[0] for key in keys.split(b"\0") if key}
        off = {f"{driver}.{key}": "" for driver in drivers for key in ("clean", "smudge", "process", "required")}
        return replace(self, settings=off)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise GitError(f"git {args[0]} failed in {self.root}: {complaint(done.stderr)}")
        return done.stdout

    def run_ahead(self, *args: str) -> Callable[[], bytes]:
        """Start `run` on another core. Calling the result waits for it, and raises what it would."""
        outputs: list[bytes] = []

        def try_it() -> None:
            with suppress(GitError):
                outputs.append(self.run(*args))

        def result() -> bytes:
            thread.join()
            return outputs[0] if outputs else self.run(*args)

        thread = threading.Thread(target=try_it, daemon=True)
        thread.start()
        return result

    def attempt(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        with self.start(*args, stderr=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(stdin)
            except BaseException:
                process.kill()
                raise
        return subprocess.CompletedProcess(args, process.returncode, output, errors)

    def start(self, *args: str, stderr: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        command = ["git", "-C", str(self.root), "--no-pager", *args]
        try:
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env=self._environment()
            )
        except OSError as error:
            raise GitError(f"git cannot be started ({error.strerror}). Install git and put it on the PATH.") from error

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value for name, value in os.environ.items() if name not in _DROPPED and "_PATHSPECS" not in name
        }
        # Settings go through the environment because `-c` cannot spell a key that holds `=`. They are added to the
        # caller's own, which may name a safe directory.
        inherited = environment.get("GIT_CONFIG_COUNT", "")
        count = int(inherited) if inherited.isdecimal() else 0
        for key, value in (_SETTINGS | self.settings).items():
            environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        return environment | _ENVIRONMENT | self.locations | {"GIT_CONFIG_COUNT": str(count)}


def complaint(stderr: bytes) -> str:
    """What git said, on one line."""
    return " ".join(stderr.decode("utf-8", "replace").replace("fatal: ", "").split())[:500] or "it gave no reason"
