"""How GitHub reads a workflow's triggers, and as much of its expressions as ours use."""

import re

_DEFAULT_TYPES = {"pull_request": ("opened", "synchronize", "reopened"), "merge_group": ("checks_requested",)}


def starts_on(workflow, event, activity):
    triggers = workflow[True]  # YAML reads the key `on` as true.
    return event in triggers and activity in (triggers[event] or {}).get("types", _DEFAULT_TYPES[event])


def evaluate(expression, context):
    """In a run that nobody cancelled. What the context lacks is empty."""
    expression = expression.strip().removeprefix("${{").removesuffix("}}").strip()
    if "||" in expression:
        first, rest = (evaluate(part, context) for part in expression.split("||", 1))
        return first or rest
    if "&&" in expression:
        first, rest = (evaluate(part, context) for part in expression.split("&&", 1))
        return first and rest
    if "==" in expression:
        left, right = (evaluate(part, context) for part in expression.split("=="))
        return left == right
    if literal := re.fullmatch(r"'([^']*)'", expression):
        return literal[1]
    assert re.fullmatch(r"[\w.-]+|!cancelled\(\)", expression), expression
    return expression == "!cancelled()" or context.get(expression, "")


def filled(text, context):
    return re.sub(r"\$\{\{.+?\}\}", lambda found: evaluate(found[0], context), str(text))
