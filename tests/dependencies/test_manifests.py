"""Each kind of file gives its packages, versions and lines."""

import json
import textwrap

import pytest

from review_agent.dependencies.kinds import kind_of
from review_agent.dependencies.manifests import read_pins
from review_agent.errors import Unreadable
from review_agent.sources.decoding import decode

NPM_LOCK = {
    "packages": {
        "": {"name": "shop", "version": "1.0.0"},
        "node_modules/@acme/forms": {"version": "2.1.0"},
        "node_modules/a/node_modules/old": {"name": "real", "version": "1.0.0"},
        "node_modules/forked": {"version": "3.0.0", "resolved": "git+ssh://git@example.com/forked.git"},
        "node_modules/ui": {"link": True},
        "packages/ui": {"version": "0.1.0"},
    }
}
FILES = {
    "requirements/dev.txt": (
        r"""
        # old==0.1
        -r base.txt
        Acme_Forms[html] == 2.1 ; python_version >= "3.9"  # why
        hashed==1.0 \
            --hash=sha256:00 \
            --hash=sha256:11
        loose>=1,<2
        series==1.*
        -e git+https://example.com/own.git#egg=own
        direct @ https://example.com/direct.zip
        ./wheels/local.whl
        """,
        ["acme-forms 2.1 3", "hashed 1.0 4", "loose  7", "series  8"],
    ),
    "pyproject.toml": (
        r"""
        [project]
        # "forms==2.1" is pinned on purpose
        dependencies = [
            "forms==2.1",
            "marked==1.0; python_version < \"3.12\"",
        ]
        optional-dependencies.web = ['loose>=1']
        [dependency-groups]
        dev = [{ include-group = "web" }, "tool==3"]
        [tool.poetry.dependencies]
        python = "^3.11"
        other = "1.0"
        caret = "^1.0"
        table = { version = "1.0", extras = ["x"] }
        forked = { git = "https://example.com/forked.git" }
        """,
        ["forms 2.1 4", "marked 1.0 5", "loose  7", "tool 3 9", "other 1.0 12", "caret  13", "table 1.0 14"],
    ),
    "uv.lock": (
        """
        version = 1
        [[package]]
        name = "shop"
        version = "0.1"
        source = { editable = "." }
        [[package]]
        name = "forms"
        version = "2.1"
        source = { registry = "https://example.com/simple" }
        """,
        ["forms 2.1 8"],
    ),
    "poetry.lock": (
        """
        [[package]]
        name = "Forms"
        version = "2.1"
        [package.source]
        type = "legacy"
        url = "https://example.com/simple"
        [[package]]
        name = "forked"
        version = "1.0"
        [package.source]
        type = "git"
        """,
        ["forms 2.1 3"],
    ),
    "pdm.lock": (
        '[[package]]\nname = "own"\nversion = "1"\npath = "."\n[[package]]\nname = "forms"\nversion = "2.1"\n',
        ["forms 2.1 7"],
    ),
    "pylock.dev.toml": ('lock-version = "1.0"\n[[packages]]\nname = "forms"\nversion = "2.1"\n', ["forms 2.1 4"]),
    "Pipfile.lock": (
        json.dumps({"_meta": {}, "default": {"forms": {"version": "==2.1"}}, "develop": {"a": {"git": ""}}}, indent=1),
        ["forms 2.1 5"],
    ),
    "package.json": (
        """
        {"version": "1.0.0",
         "dependencies": {
          "forms": "1.0.0",
          "old": "npm:@acme/real@2.0.0",
          "ui": "workspace:*", "forked": "acme/forked"},
         "devDependencies": {"loose": "^1.0.0"}}
        """,
        ["forms 1.0.0 3", "@acme/real 2.0.0 4", "loose  6"],
    ),
    "package-lock.json": (json.dumps(NPM_LOCK, indent=2), ["@acme/forms 2.1.0 8", "real 1.0.0 12"]),
    "npm-shrinkwrap.json": (
        json.dumps(
            {"dependencies": {"a": {"version": "1.0.0", "dependencies": {"b": {"version": "2.0.0"}}}}}, indent=1
        ),
        ["a 1.0.0 4", "b 2.0.0 7"],
    ),
    "pnpm-lock.yaml": (
        """
        ---
        packages:
          pnpm@11.0.0: {}
        ---
        importers:
          .: {}
        packages:
          '@acme/forms@2.1.0':
            resolution: {integrity: sha512-00}
          /six@1.0.0(react@18.0.0): {}
          /five/1.0.0_react@18.0.0: {}
          forked@https://example.com/forked.tgz: {}
        snapshots:
          '@acme/forms@2.1.0': {}
        """,
        ["pnpm 11.0.0 3", "@acme/forms 2.1.0 8", "six 1.0.0 10", "five 1.0.0 11"],
    ),
    "yarn.lock": (
        """
        # yarn lockfile v1
        "@acme/forms@^2.0.0", "@acme/forms@^2.1.0":
          version "2.1.0"
          dependencies:
            version "^1.0.0"
        "forked@git+https://example.com/forked.git":
          version "1.0.0"
        """,
        ["@acme/forms 2.1.0 3"],
    ),
    "berry/yarn.lock": (
        '__metadata:\n  version: 8\n"forms@npm:^2.0.0":\n  version: 2.1.0\n"shop@workspace:.":\n  version: 0.0.0\n',
        ["forms 2.1.0 4"],
    ),
    "go.mod": (
        """
        module example.com/shop
        require example.com/one v1.0.0
        require (
            example.com/two v2.0.0+incompatible // indirect
            example.com/swapped v1.0.0
            example.com/local v1.0.0
        )
        replace example.com/swapped v1.0.0 => example.com/fork v1.2.0
        replace example.com/local => ../local
        exclude example.com/one v0.9.0
        """,
        ["example.com/one 1.0.0 2", "example.com/two 2.0.0+incompatible 4", "example.com/fork 1.2.0 8"],
    ),
}


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_pins(path, encoding, newline):
    text, expected = FILES[path]
    data = textwrap.dedent(text).lstrip("\n").replace("\n", newline).encode(encoding)
    pins = read_pins(path, decode(path, data))
    assert [f"{pin.release.name} {pin.release.version} {pin.line}" for pin in pins] == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "forms==2.1 oops\n"),
        ("requirements.txt", "<<<<<<< HEAD\nforms==2.1 2.2\n"),
        ("pyproject.toml", "project = 3"),
        ("uv.lock", "[[package]\n"),
        ("uv.lock", '[[package]]\nversion = "1"\n'),
        ("package.json", "[]"),
        ("package-lock.json", "[" * 100_000),
        ("package-lock.json", '{"packages": {"node_modules/a": {"version": 1}}}'),
        ("package-lock.json", '{"packages": {"node_modules/a": {"name": [], "version": "1.0.0"}}}'),
        ("pnpm-lock.yaml", "packages: {a"),
        ("pnpm-lock.yaml", "packages: " + "[" * 100_000),
        ("go.mod", "require example.com/one\n"),
    ],
    ids=lambda it: it[:20],
)
def test_a_broken_file_is_unreadable(path, text):
    with pytest.raises(Unreadable, match="its dependencies cannot be read"):
        read_pins(path, text)


@pytest.mark.parametrize("path", ["go.sum", "MANIFEST.in", "notes.txt", "requirements.md", "Cargo.lock"])
def test_other_files_are_no_manifests(path):
    assert kind_of(path) is None
