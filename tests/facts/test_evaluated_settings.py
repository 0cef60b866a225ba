import pytest

from review_agent.python.facts.settings import UNKNOWN_VALUE, Settings
from support.facts import engine_of

CHOOSE = "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings.{}')\n"
PACKAGE = {
    "site_/settings/base.py": "INSTALLED_APPS = []\nWHERE = 'base'\n",
    "site_/settings/dev.py": "from .base import *\nWHERE = 'dev'\n",
    "site_/settings/cloud.py": "from .base import *\nWHERE = 'cloud'\n",
    "site_/settings/other.py": "from .base import *\nWHERE = 'other'\n",
    "manage.py": CHOOSE.format("dev"),
}


def wsgi(name):
    return {"site_/wsgi.py": CHOOSE.format(name) + "application = get_wsgi_application()\n"}


@pytest.mark.parametrize(
    ("evidence", "where"),
    [
        (wsgi("cloud"), "cloud"),
        (wsgi("base"), "base"),
        (wsgi("cloud") | {"Dockerfile": "ENV DJANGO_SETTINGS_MODULE=site_.settings.other\n"}, "other"),
        (wsgi("cloud") | {"Dockerfile": "# DJANGO_SETTINGS_MODULE=site_.settings.other\n"}, "cloud"),
        ({}, UNKNOWN_VALUE),
    ],
)
def test_the_deployed_module_is_told_by_evidence(evidence, where):
    assert engine_of(PACKAGE | evidence).fact(Settings).value("WHERE") == where


@pytest.mark.parametrize(
    ("text", "value", "is_certain"),
    [
        ("X = ['a']\nX += ('b',)\nX.insert(0, 'c')\nX.remove('a')", ["c", "b"], True),
        ("X = [*other(), 'a']", [UNKNOWN_VALUE, "a"], True),
        ("X = {'a': {'b': 1}}\nX['a']['b'] = 2", {"a": {"b": 2}}, True),
        ("Y = False\nX = 1\nif not Y:\n    X = 2\nelse:\n    X = 3", 2, True),
        ("X = os.environ.get('X', 'True').lower() in ('true', '1')", True, False),
        ("X = not env.bool('X', default='no')", True, False),
        ("X = 1\nif unknown():\n    X = 2", 2, False),
        ("X = 'a' + 1", UNKNOWN_VALUE, True),
    ],
)
def test_values_are_worked_out(text, value, is_certain):
    found = engine_of({"settings.py": f"INSTALLED_APPS = []\n{text}\n"}).fact(Settings).get("X")
    assert (found.value, not found.is_default and not found.is_conditional) == (value, is_certain)


def test_settings_that_import_each_other_end():
    files = {"settings/a.py": "from .b import *\nX = 1\n", "settings/b.py": "from .a import *\nY = X\n"}
    assert engine_of(files | {"settings/prod.py": "from .a import *\n"}).fact(Settings).value("X") == 1


@pytest.mark.parametrize("given", ["'config.Live'", "'config.Made'", "config.Live", "config.ALL[name]"])
def test_flask_config_comes_from_classes_and_later_stores(given):
    files = {
        "config.py": "class Base:\n    A = 1\n    B = 1\nclass Live(Base):\n    B = 2\n"
        "class Development(Base):\n    B = 9\nALL = {'d': Development, 'l': Live}\nMade = Live()\n",
        "app.py": "import config, flask\ndef make(name):\n    site = flask.Flask('a')\n"
        f"    site.config.from_object({given})\n    site.config['C'] = 3\n    site.config.update(D=4)\n",
    }
    assert [engine_of(files).fact(Settings).value(name) for name in "ABCD"] == [1, 2, 3, 4]


def test_configurations_that_differ_in_one_entry_agree_on_the_others():
    files = {
        "settings/base.py": "INSTALLED_APPS = []\nAPI = {'guard': 'staff', 'pages': 10}\n",
        "settings/office.py": "from .base import *\n",
        "settings/cloud.py": "from .base import *\nAPI['pages'] = 50\nAPI['cache'] = True\n",
    }
    assert engine_of(files).fact(Settings).value("API") == {
        "guard": "staff",
        "pages": UNKNOWN_VALUE,
        "cache": UNKNOWN_VALUE,
    }
