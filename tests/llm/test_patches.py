"""The model's code is a patch only when it checks, and otherwise an example."""

import pytest

from review_agent.report.wording import fix_label
from support.anthropic_api import says
from support.anthropic_models import advice, only, review_of
from support.reviewing import PASSWORD

APP = '''\
"""Tools."""

import os

from flask import request

LIMIT = 3


def ping():
    host = request.args["host"]
    os.system("ping -c1 " + host)
    return "sent"
'''
GOOD = {"path": "app.py", "first_line": 12, "last_line": 12, "code": "    socket.gethostbyname(host)"}


@pytest.fixture
def offered(model_service):
    def offered(source=APP, **code):
        reply = {"findings": [advice(1, **GOOD | code)], "common_cause": ""}
        model_service.model = only("explain", lambda call: says(reply))
        [finding] = review_of({"app.py": source, "other.py": "x = 1\n" * 20}).findings
        return finding

    return offered


def changed(fix):
    return [line for line in fix.diff.splitlines() if line[:1] in "+-" and line[:3] not in ("+++", "---")]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_code_that_checks_is_a_patch(offered, ending):
    finding = offered(APP.replace("\n", ending).encode(), imports=["import socket", "import os"])
    assert (finding.fix.author, finding.explanation.example) == ("model", "")
    assert changed(finding.fix) == [
        "+import socket",
        '-    os.system("ping -c1 " + host)',
        "+    socket.gethostbyname(host)",
    ]
    assert finding.fix.edits[0].start == 6


UNFIT = {
    "does not parse": {"code": "    lookup(host"},
    "keeps the finding": {"code": '    os.system(f"ping {host}")'},
    "brings another": {"code": "    eval(host)"},
    "hides the finding": {"code": '    os.system("ping -c1 " + host)  # nosec'},
    "holds a mask": {"code": '    lookup(host, "*******")'},
    "holds an unseen character": {"code": "    lookup(host)  # \u202e"},
    "is in another file": {"path": "other.py"},
    "is outside the repository": {"path": "../app.py"},
    "covers lines that were not shown": {"first_line": 7, "code": "def ping():"},
    "has its lines reversed": {"first_line": 13},
    "is past the end": {"last_line": 10**12},
    "is nested too deeply": {"code": f"    lookup({'-' * 3_000}1)"},
    "has an import nested too deeply": {"imports": [f"import a; {'-' * 7_000}1"]},
    "has no place": {"path": "", "first_line": 0, "last_line": 0},
    "has code among its imports": {"imports": ["import socket; print(1)"]},
    "has an import that does not parse": {"imports": ["import"]},
}


@pytest.mark.parametrize("name", UNFIT)
def test_other_code_is_an_example(offered, name):
    finding = offered(**UNFIT[name])
    assert finding.fix is None
    wanted = GOOD | UNFIT[name]
    assert wanted.get("imports", [wanted["code"]])[0][:100] in finding.explanation.example


def test_a_masked_line_is_never_overwritten(offered):
    code = 'DB_PASSWORD = os.environ["DB_PASSWORD"]'
    finding = offered(f'DB_PASSWORD = "{PASSWORD}"\n', first_line=1, last_line=1, code=code, imports=["import os"])
    assert (finding.fix, finding.explanation.example) == (None, f"import os\n\n{code}")


def test_the_rule_s_own_fix_wins(offered, model_service):
    source = "def check(api_token: str, expected_api_token: str):\n    return expected_api_token == api_token\n"
    finding = offered(source, first_line=2, last_line=2, code="    return False")
    assert (finding.fix.author, finding.explanation.example) == ("rule", "")
    assert "It has a fix already" in model_service.calls[-1].material


def test_the_label_of_the_model_s_patch_claims_no_more_than_is_known(offered):
    label = fix_label(offered(APP).fix)
    assert "model" in label and "only to parse and remove the finding" in label and "checked" not in label
