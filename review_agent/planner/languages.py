"""What a report calls a file when it says how the file was checked. The name decides nothing."""

from __future__ import annotations

from review_agent.core.review import OTHER_FILE
from review_agent.planner.scope import Entry

_SUFFIXES = {
    "notebook": "ipynb",
    "Python stub": "pyi",
    "Cython file": "pyx pxd",
    "JavaScript file": "js jsx mjs cjs",
    "TypeScript file": "ts tsx mts cts",
    "Vue file": "vue",
    "Svelte file": "svelte",
    "HTML file": "html htm",
    "template": "j2 jinja jinja2 mako",
    "style sheet": "css scss sass less",
    "SQL file": "sql",
    "shell script": "sh bash zsh",
    "PowerShell script": "ps1",
    "C or C++ file": "c h cc cpp cxx hpp",
    "C# file": "cs",
    "Go file": "go",
    "Java file": "java",
    "Kotlin file": "kt kts",
    "PHP file": "php",
    "Ruby file": "rb",
    "Rust file": "rs",
    "Swift file": "swift",
    "Terraform file": "tf",
    "YAML file": "yml yaml",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_PYTHON_KINDS = {
    "test": "Python test file",
    "migration": "Python migration",
    "generated": "generated Python file",
    "vendored": "vendored Python file",
}


def kind_of_file(entry: Entry) -> str:
    """A noun whose plural ends in `s`, such as "TypeScript file"."""
    if entry.python:
        return _PYTHON_KINDS.get(entry.role, "Python file")
    if entry.template:
        return "template"
    _, dot, suffix = entry.file.path.rpartition(".")
    return _KINDS.get(suffix.lower(), OTHER_FILE) if dot else OTHER_FILE
