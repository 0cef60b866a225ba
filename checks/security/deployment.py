"""Whether code is meant for a deployed site, or for a developer's or an operator's own machine."""

from __future__ import annotations

import ast
import re

from review_agent.rule import Event, Module, Operation, regex, statements

_READS_ARGUMENTS = ("ArgumentParser(", "OptionParser(", "usage.Options", "getopt(")
_NOT_DEPLOYED = regex(r"dev|local|test|debug|example|sample|demo|docs?\b|\bci\b", re.IGNORECASE)


def is_for_production(event: Event[Operation]) -> bool:
    """False under a condition, and in a file, class or function that is named for development."""
    module, line = event.place.module, event.place.node.lineno
    classes = [it for it in module.classes if it.node.lineno <= line <= (it.node.end_lineno or 0)]
    block = event.function.node if event.function else module.tree
    is_conditional = any(
        isinstance(statement, ast.If)
        and statement.lineno < line <= (statement.end_lineno or 0)
        and "__name__" not in ast.unparse(statement.test)
        for statement in statements(block)
    )
    return not is_conditional and not _NOT_DEPLOYED.search(
        " ".join([module.path, event.function.name if event.function else "", *(it.name for it in classes)])
    )


def is_a_script(module: Module) -> bool:
    """Whether it is run from the command line, by someone who has a shell already and names their own files."""
    return "__main__" in module.text and any(sign in module.text for sign in _READS_ARGUMENTS)
