"""No secret is in any request."""

from dataclasses import replace

import pytest

from review_agent.cli import main
from review_agent.report import render
from review_agent.settings import Settings
from review_agent.workspace import Workspace
from support.anthropic_api import KEY, says
from support.anthropic_models import advice, only, review_in, review_of
from support.repos import Repo
from support.reviewing import OTHER_PASSWORD, PASSWORD, change_of

SETTING = f'DB_PASSWORD = "{PASSWORD}"\n'
QUOTING = f"def connect():\n    # try {PASSWORD} first\n    spare = 1\n"
NEAR = f'def connect():\n    password = "{PASSWORD}"\n    spare = 1\n    return password\n'
SIDES = {
    "the finding itself": ({}, {"settings.py": SETTING}),
    "an old one near a finding": ({"app.py": NEAR.replace("    spare = 1\n", "")}, {"app.py": NEAR}),
    "a suppressed one": ({}, {"app.py": NEAR.replace('"\n', '"  # nosec\n')}),
    "quoted in another file": ({}, {"settings.py": SETTING, "app.py": QUOTING}),
    "removed from another file": ({"settings.py": SETTING}, {"app.py": QUOTING}),
    "where a long line is cut": ({}, {"settings.py": SETTING, "app.py": QUOTING.replace("try", "x" * 222)}),
}


def sent(service):
    assert service.of_kind("explain")
    return "\n".join(call.raw for call in service.calls)


@pytest.mark.parametrize("name", SIDES)
def test_a_secret_in_the_code(model_service, name):
    base, head = SIDES[name]
    review_of(head, base)
    assert PASSWORD[:9] not in sent(model_service) and "********" in sent(model_service)


def test_the_rule_masks_although_it_is_switched_off(model_service):
    review_of({"app.py": NEAR}, settings='[rules]\nhardcoded-secret = "off"')
    assert PASSWORD not in sent(model_service) and "spare = 1" in sent(model_service)


def test_an_excluded_file_is_not_sent_and_its_secret_is_known(model_service):
    review_of({"private/keys.py": SETTING, "app.py": QUOTING}, settings='exclude = ["private/"]')
    assert PASSWORD not in sent(model_service) and "private/" not in sent(model_service)


def test_a_secret_in_the_title_or_the_description(model_service):
    change = change_of({}, {"settings.py": SETTING}, f"Use {PASSWORD}")
    description = f"It is {PASSWORD}, or postgres://shop:{OTHER_PASSWORD}@db.internal/shop. My key is {KEY}."
    review_in(Workspace(replace(change, description=description), Settings()))
    assert "> It is ********, or postgres" in model_service.calls[0].material
    assert not any(secret in sent(model_service) for secret in (PASSWORD, OTHER_PASSWORD, KEY))


def test_a_secret_of_an_earlier_commit(model_service, tmp_path):
    repo = Repo(tmp_path)
    base = repo.commit()
    repo.commit({"settings.py": SETTING})
    head = repo.commit({"settings.py": "DEBUG = 0\n", "app.py": QUOTING}, f"Drop {PASSWORD}")
    assert main(["--repo", str(tmp_path), "--base", base, "--head", head]) == 1
    assert PASSWORD not in sent(model_service) and "earlier commit" in sent(model_service)


def test_the_neighbours_of_a_secret_in_a_configuration_file_stay_at_home(model_service):
    review_of({"deploy.yaml": f"pin: 90417\npassword: {PASSWORD}\n"})
    assert "2|password: ****" in sent(model_service) and "90417" not in sent(model_service)


def test_a_secret_in_a_reply_is_masked(model_service):
    reply = {"findings": [advice(1, f"It is {PASSWORD}.", code=SETTING)], "common_cause": ""}
    model_service.model = only("explain", lambda call: says(reply))
    report = render(review_of({"settings.py": SETTING}), "json")
    assert "It is ********." in report and PASSWORD not in report


def test_a_secret_that_a_message_cuts_short(model_service):
    call = f'os.system(request.args["{"a" * 34} {PASSWORD}"])'
    review = review_of({"app.py": f"import os\nfrom flask import request\n{SETTING}def f():\n    {call}\n"})
    assert any("********…" in finding.message for finding in review.findings)
    assert PASSWORD[:6] not in sent(model_service) + render(review, "json")
