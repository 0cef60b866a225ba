import pytest

from review_agent.python.facts.entry_points import EntryPoints
from support.facts import definition, engine_of

WORK = "def work(): ...\n"
MAIN = "if __name__ == '__main__':\n    "
FLASK = "from flask import Flask\napp = Flask(__name__)\n"


def reach(caller, **others):
    engine = engine_of({"lib.py": WORK, "app.py": "from lib import work\n" + caller, **others})
    found = engine.fact(EntryPoints).reaching(definition(engine, "lib.py:work"))
    return sorted(found.kinds), found.is_whole


@pytest.mark.parametrize(
    ("kind", "caller"),
    [
        ("route", FLASK + "@app.get('/')\ndef home(): work()\n"),
        ("task", "import celery\napp = celery.Celery()\n@app.task(bind=True)\ndef job(self): work()\n"),
        ("task", "def main():\n    while True:\n        work()\n" + MAIN + "main()\n"),
        ("consumer", "import pika\ndef main(channel): channel.basic_consume('q', on_message_callback=work)\n"),
        ("command", "import click\n@click.group()\ndef cli(): ...\n@cli.command()\ndef go(): work()\n"),
        ("command", "import typer\napp = typer.Typer()\n@app.command()\ndef go(): work()\n"),
        ("command", FLASK + "@app.cli.command()\ndef go(): work()\n"),
        (
            "command",
            "import argparse\ndef main():\n    p = argparse.ArgumentParser()\n    p.parse_args()\n    work()\n",
        ),
        (
            "command",
            "from django.core.management.base import BaseCommand\nclass Command(BaseCommand):\n"
            "    def handle(self): self.step()\n    def step(self): work()\n",
        ),
        ("script", "def main(): work()\n" + MAIN + "main()\n"),
        ("script", "import threading\n" + MAIN + "threading.Thread(target=work).start()\n"),
        ("migration", "revision = 'a'\ndown_revision = None\ndef upgrade(): work()\n"),
        ("migration", "from django.db import migrations\noperations = [migrations.RunPython(work)]\n"),
        ("script", "import sys\nwork(sys.argv[1])\n"),
        ("start-up", "import sys\nTESTING = 'test' in sys.argv\nwork()\n"),
        ("start-up", "work()\n"),
        ("start-up", FLASK + MAIN + "work()\n    app.run()\n"),
        ("public", "def upgrade(): work()\n"),
        ("public", "class Command:\n    def handle(self): work()\n"),
        ("public", "import argparse\ndef read(line):\n    argparse.ArgumentParser().parse_args(line)\n    work()\n"),
        ("public", ""),
    ],
)
def test_the_kind_comes_from_a_contract(kind, caller):
    assert reach(caller) == ([kind], True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project.scripts]\ntool = 'app:go'\n"),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    tool = app:go\n"),
        ("setup.py", "setup(entry_points={'console_scripts': ['tool=app:go']})\n"),
    ],
)
def test_a_console_script_is_a_command(name, text):
    assert reach("def go(): work()\n", **{name: text}) == (["command"], True)


@pytest.mark.parametrize("use", ["register(work)", "hooks = {'a': work}", "later(lambda: work())"])
def test_a_function_that_is_handed_on_may_be_reached_by_anything(use):
    assert reach(MAIN + use + "\n") == ([], False)


def test_a_script_does_not_hide_a_route():
    assert reach(FLASK + "@app.get('/')\ndef home(): work()\n", **{"run.py": "import lib\n" + MAIN + "lib.work()"}) == (
        ["route", "script"],
        True,
    )


@pytest.mark.parametrize(
    ("loop", "caller"),
    [
        ("own", "async def main(): await work()\n" + MAIN + "asyncio.run(main())\n"),
        ("own", FLASK + "@app.get('/')\ndef home(): asyncio.run(asyncio.wait_for(work(), 1))\n"),
        ("shared", FLASK + "@app.get('/')\nasync def home(): await work()\n" + MAIN + "asyncio.run(work())\n"),
        ("unknown", "async def main(): await asyncio.gather(work(), work())\nasyncio.run(main())\n"),
        ("unknown", ""),
    ],
)
def test_whether_a_coroutine_has_its_loop_to_itself(loop, caller):
    engine = engine_of("import asyncio\nasync def work(): ...\n" + caller)
    assert engine.fact(EntryPoints).loop_of(definition(engine, "work")) == loop
