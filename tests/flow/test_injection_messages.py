"""What an injection finding calls its input, and which flows make no hint."""

import pytest

from support.reviewing import reviewed

OPENING = "import os\nfrom flask import request\n"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("def run(job):\n    os.system('ls ' + job.folder.strip())", "`job.folder`,"),
        ("def run():\n    body = request.get_json()\n    os.system(body['url'])", "`request.get_json()` (field `url`)"),
        ("def run():\n    os.system(request.args['url'].strip())", "`request.args['url']` reaches"),
    ],
)
def test_a_message_names_the_field(body, named):
    (finding,) = reviewed({}, {"app.py": f"{OPENING}{body}\n"}).findings
    assert named in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "def read(path):\n    return open(path)",
        "def run():\n    os.system(f'sleep {int(request.args[\"n\"])}')",
        "def run():\n    os.system('ls ' + os.getenv('HOME'))",
    ],
)
def test_an_ordinary_or_safe_flow_is_no_hint(body):
    review = reviewed({}, {"app.py": f"{OPENING}{body}\n"})
    assert not review.findings
    assert not review.hints
