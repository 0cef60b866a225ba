"""List the rules, or explain one with its examples."""

from __future__ import annotations

import argparse
from dataclasses import asdict

from review_agent.cli.output import write
from review_agent.executor.findings import rule_info
from review_agent.report.escaping import json_text
from review_agent.report.rule_pages import explanation, listing, reference, rules_named, section
from review_agent.rule.discovery import discover


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="a rule's id, or another linter's code for it")
    parser.add_argument("--format", choices=["text", "json", "markdown"], default="text", help="default: text")


def run(options: argparse.Namespace) -> int:
    rules = discover() if options.id is None else rules_named(options.id)
    if options.format == "json":
        write(json_text([{**asdict(rule_info(rule)), "aliases": rule.aliases} for rule in rules]))
    elif options.format == "markdown":
        write(reference() if options.id is None else "\n".join(section(rule) for rule in rules))
    else:
        write(listing(rules) if options.id is None else "\n".join(map(explanation, rules)))
    return 0
