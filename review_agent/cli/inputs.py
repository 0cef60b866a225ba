"""The flags that name a change and its settings, which the commands share."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from review_agent.api import Request
from review_agent.core.detection import Severity
from review_agent.errors import InputError
from review_agent.limits import MAX_PATCH_BYTES
from review_agent.settings import Settings
from review_agent.settings.gate import with_fail_on


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    change = parser.add_argument_group("the change (default: the working tree against the default branch)")
    change.add_argument("--repo", default=".", metavar="DIR", help="the repository (default: the current folder)")
    change.add_argument("--base", metavar="REV", help="compare with the merge base of this revision")
    change.add_argument("--head", metavar="REV", help="review this revision, straight from git's objects")
    change.add_argument("--staged", action="store_true", help="review what is staged")
    change.add_argument("--diff", metavar="FILE", help="review a patch, applied or not; - reads standard input")
    change.add_argument("--all", action="store_true", help="review every file, as if it were new")
    change.add_argument("--pr", metavar="REF", help="review a pull request on GitHub: owner/repo#12 or its address")
    settings = parser.add_argument_group("settings")
    settings.add_argument("--config", type=Path, metavar="FILE", help="use these settings, not the base side's")
    settings.add_argument("--no-llm", action="store_true", help="make no call to a model")
    settings.add_argument("--model", metavar="ID", help="the model that explains findings")


def add_gate_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--fail-on",
        action=_FailOn,
        metavar=f"{{{','.join(Severity)}}}",
        help="the least severity that blocks (default: critical); "
        "or for each category, as in security=high,complexity=never",
    )
    group.add_argument("--allow-gaps", action="store_true", help="exit 0 although some file could not be checked")


def add_outside_arguments(group: argparse._ActionsContainer) -> None:
    for flag, name, side in (("--import", "imports", "head"), ("--import-base", "base_imports", "base")):
        help_ = f"another tool's SARIF report on the {side} side; may be repeated"
        group.add_argument(flag, dest=name, action="append", default=[], type=Path, metavar="FILE", help=help_)
    group.add_argument(
        "--advisories",
        metavar="DIR|ZIP|osv",
        help="check changed dependencies against these OSV records; osv sends their names and versions to osv.dev",
    )


def with_outside_inputs(request: Request, options: argparse.Namespace) -> Request:
    imports, base_imports = tuple(options.imports), tuple(options.base_imports)
    return replace(request, imports=imports, base_imports=base_imports, advisories=options.advisories)


class _FailOn(argparse.Action):
    """The flag may be repeated, and is refused before any work is done."""

    def __call__(self, parser: object, namespace: argparse.Namespace, values: object, flag: str | None = None) -> None:
        with_fail_on(Settings(), str(values), "--fail-on")
        namespace.fail_on = ",".join(filter(None, (namespace.fail_on, str(values).strip())))


def request_from(options: argparse.Namespace) -> Request:
    for flag in ("repo", "base", "head", "diff", "pr"):
        if getattr(options, flag) == "":
            raise InputError(f"--{flag} is empty. If it comes from a variable, check that the variable is set.")
    output: Path | None = getattr(options, "output", None)
    return Request(
        repo=options.repo,
        base=options.base,
        head=options.head,
        staged=options.staged,
        diff=None if options.diff is None else _read_patch(options.diff),
        whole_tree=options.all,
        config=options.config,
        fail_on=getattr(options, "fail_on", None),
        llm=not options.no_llm,
        model=options.model,
        pr=options.pr,
        own_files=(output,) if output else (),
        hints=getattr(options, "hints", False),
    )


def _read_patch(name: str) -> bytes:
    """One byte past the limit is enough for the patch reader to refuse it."""
    if name == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("--diff - reads a patch from standard input. Pipe one in: git diff | review-agent --diff -")
    try:
        if name == "-":
            return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
        with open(name, "rb") as file:
            return file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the patch {name}: {error.strerror}. Check the path.") from error
