"""How much faster the MCP server repeats a review than it first did it. Needs the `mcp` extra.

Each change is checked out, reviewed by the command line, and then by a new server: cold, again, and after an edit.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters
from pulls import Pull, between, find_clone, git

COMMAND = shlex.split(os.environ.get("REVIEW_AGENT", "review-agent"))
EDIT = b"\n\ndef added_for_the_benchmark(text):\n    return eval(text)\n"


def on_the_command_line(pull: Pull) -> tuple[float, list]:
    started = time.perf_counter()
    arguments = ["--repo", pull.repo, "--base", pull.base, "--no-llm", "--format", "json"]
    report = subprocess.run([*COMMAND, *arguments], capture_output=True).stdout
    return time.perf_counter() - started, json.loads(report)["findings"]


async def measure(pull: Pull, edited: Path) -> dict[str, float]:
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--repo", str(pull.repo)])
    seconds = {}
    seconds["command"], expected = on_the_command_line(pull)
    async with Client(server) as client:
        await client.list_tools()
        for name in ("cold", "repeat", "edited"):
            if name == "edited":
                edited.write_bytes(edited.read_bytes() + EDIT)
                _, expected = on_the_command_line(pull)
            started = time.perf_counter()
            result = await client.call_tool("review", {"base": pull.base})
            seconds[name] = time.perf_counter() - started
            if result.structured_content["findings"] != expected:
                sys.exit(f"The {name} review of {pull.repo} differs from the command line's.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--list", type=Path, default=Path(__file__).with_name("merged.jsonl"))
    parser.add_argument("--every", type=int, default=10)
    options = parser.parse_args()
    results = []
    for row in map(json.loads, options.list.read_text(encoding="utf-8").splitlines()[:: options.every]):
        if not (clone := find_clone(options.clones, row["repo"])):
            sys.exit(f"There is no clone of {row['repo']} in {options.clones}.")
        with tempfile.TemporaryDirectory() as scratch:
            pull = between(clone, f"{row['commit']}^", row["commit"], Path(scratch))
            git(pull.repo, "checkout", "-q", pull.head)
            changed = git(pull.repo, "diff", "--name-only", "--diff-filter=AM", pull.base, "--", "*.py").decode()
            if changed:
                results.append(asyncio.run(measure(pull, pull.repo / changed.splitlines()[0])))
                print(row["repo"], row["commit"][:8], *(f"{name} {it:.2f} s" for name, it in results[-1].items()))
    for slow in ("cold", "command"):
        for fast in ("repeat", "edited"):
            ratios = [it[slow] / it[fast] for it in results]
            print(f"{slow} / {fast}: median {statistics.median(ratios):.1f}, least {min(ratios):.1f}")


if __name__ == "__main__":
    main()
