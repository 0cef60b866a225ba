"""Serve coding agents and editors over the Model Context Protocol, on standard input and output. See docs/mcp.md."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path

from review_agent.api import Request
from review_agent.cli.inputs import add_outside_arguments, with_outside_inputs
from review_agent.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", default=".", metavar="DIR", help="the repository (default: the current folder)")
    parser.add_argument("--config", type=Path, metavar="FILE", help="use these settings, not the base side's")
    add_outside_arguments(parser.add_argument_group("other tools and dependencies"))


def run(options: argparse.Namespace) -> int:
    if not options.repo or not Path(options.repo).is_dir():
        raise InputError(f"'{options.repo}' is not a folder. Point --repo at a git repository.")
    if find_spec("mcp") is None or find_spec("mcp.server.mcpserver") is None:
        raise InputError(
            "`review-agent mcp` needs version 2 of the MCP SDK. Install review-agent with its `mcp` extra."
        )
    from review_agent.mcp.server import build_server

    build_server(with_outside_inputs(Request(options.repo, config=options.config, llm=False), options)).run()
    return 0
