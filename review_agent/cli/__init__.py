"""The command line. A command is a module with `add_arguments(parser)` and `run(options) -> int`."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import NoReturn

from review_agent.errors import InputError
from review_agent.limits import GC_THRESHOLDS, on_a_roomy_stack
from review_agent.version import VERSION

COMMANDS = {
    "review": "review a change (the default)",
    "plan": "print the plan of a review and run nothing",
    "fix": "print checked fixes as a patch, or apply them",
    "routes": "list routes and their guards",
    "compare": "run this reviewer beside a per-file ReAct reviewer",
    "github": "review and comment on the pull request of a GitHub Actions run",
    "mcp": "serve coding agents and editors over the Model Context Protocol",
    "rules": "list the rules, or explain one",
}
EXIT_INPUT = 2
EXIT_CRASH = 70
EXIT_INTERRUPTED = 130
_DEBUG = "REVIEW_AGENT_DEBUG"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def run_and_exit() -> NoReturn:
    """The program's entry."""
    status = main()
    gc.freeze()  # Collecting every module and tree on the way out would only cost time.
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        return on_a_roomy_stack(lambda: _dispatch(list(sys.argv[1:] if arguments is None else arguments)))
    except InputError as error:
        _complain(f"error: {error}")
        return EXIT_INPUT
    except KeyboardInterrupt:
        _complain("interrupted; there is no verdict")
        return EXIT_INTERRUPTED
    except Exception as error:
        if os.environ.get(_DEBUG):
            sys.excepthook(type(error), error, error.__traceback__)
        # The error's own text may quote the reviewed code, and here nothing can mask it.
        _complain(
            f"internal error ({type(error).__name__}); there is no verdict. "
            f"This is a fault in review-agent {VERSION}: run it again with {_DEBUG}=1 and report the traceback."
        )
        return EXIT_CRASH


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"], ["--version"]):
        _overview().parse_args(arguments[:1])
    name = arguments.pop(0) if arguments and not arguments[0].startswith("-") else "review"
    if name not in COMMANDS:
        from review_agent.settings.table import suggestion

        raise InputError(f"there is no command '{name}'. {suggestion(name, COMMANDS)}")
    command = import_module(f"{__name__}.{name}")
    # Each added argument makes a formatter, and one without a width imports three compression libraries to find it.
    quick = partial(argparse.HelpFormatter, width=80)
    # Abbreviated flags would stop working as soon as a flag with the same start is added.
    parser = _Parser(
        prog=f"review-agent {name}", description=command.__doc__, formatter_class=quick, allow_abbrev=False
    )
    command.add_arguments(parser)
    parser.formatter_class = argparse.HelpFormatter
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        _refuse(unknown[0], parser)
    status: int = command.run(options)
    return status


def _refuse(argument: str, parser: argparse.ArgumentParser) -> NoReturn:
    from review_agent.settings.table import suggestion

    flags = [word.strip("[]") for word in parser.format_usage().split() if word.startswith("[--")]
    help_ = suggestion(argument.partition("=")[0], flags, f"See `{parser.prog} --help`.")
    raise InputError(f"'{argument}' is not an argument of `{parser.prog}`. {help_}")


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="review-agent",
        description="Report what a change to a Python project introduces: security, performance and complexity.",
        epilog="Without a command, it reviews the working tree against the default branch. "
        "`review-agent review --help` lists the flags. "
        "Exit status: 0 pass or warn, 1 block, 2 bad input, 3 incomplete.",
    )
    parser.add_argument("--version", action="version", version=f"review-agent {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _complain(message: str) -> None:
    from review_agent.cli.output import say

    say(f"review-agent: {message}")
