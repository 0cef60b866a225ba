"""Models for the stand-in to play, and changes for them to look at."""

import re

from review_agent.api import review_workspace
from support.anthropic_api import says, uses
from support.reviewing import PASSWORD, workspace_of

VIEW = """\
import sqlite3

from flask import request


def find_{name}(connection):
    name = request.args["name"]
    return connection.execute(f"SELECT * FROM {name} WHERE name = '{{name}}'").fetchall()


def totals_{name}():
    connection = sqlite3.connect("shop.db")
    spare = 1
    for row in connection.execute("SELECT id FROM {name}").fetchall():
        connection.execute("SELECT price FROM items WHERE id = ?", (row[0],))
"""


def shop(files=5):
    """A change with findings in every check step."""
    views = {f"shop/view_{number}.py": VIEW.format(name=f"table_{number}") for number in range(1, files)}
    return views | {"shop/settings.py": f'DB_PASSWORD = "{PASSWORD}"\n'}


def review_of(head, base=None, settings=None, title="Add the shop"):
    """With whichever model the environment points at."""
    return review_in(workspace_of(base or {}, head, settings=settings, title=title))


def review_in(workspace):
    return review_workspace(workspace)


def advice(number, why="", **code):
    blank = {"code": "", "imports": [], "path": "", "first_line": 0, "last_line": 0}
    return {"finding": number, "why": why or f"Why of {number}.", **blank, **code}


def listed(call):
    """The severity, rule and place of each finding in an explaining call, by its number."""
    found = re.findall(r"(?m)^Finding (\d+): .*\n  (\w+) (\S+) at (.*)", call.material)
    return {int(number): tuple(rest) for number, *rest in found}


def file_of(call):
    return re.search(r"(?m)^File: (.*)", call.material)[1]


def good(call):
    if call.kind == "plan":
        steps = [{"step": number, "focus": f"Focus {number}.", "files": []} for number in (1, 2, 3)]
        return says({"summary": "Adds a shop.", "steps": steps})
    if call.kind == "explain":
        findings = [advice(number, f"About {rule} at {place}.") for number, (_, rule, place) in listed(call).items()]
        return says({"findings": findings[::-1], "common_cause": "They share a habit."})
    if len(call.body["messages"]) == 1:
        return uses(("read_code", {"path": file_of(call), "first_line": 0}))
    return uses(("comment", {"path": file_of(call), "comments": [{"line": 1, "text": "Look at this."}]}))


def only(kind, respond):
    """A model that is good at everything but one kind of call."""
    return lambda call: respond(call) if call.kind == kind else good(call)
