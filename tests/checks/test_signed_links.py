from support.reviewing import reviewed

KEY = "AKIA" + "Q7RW2LM5XZT4HB6N"


def rules_for(text):
    return [finding.rule for finding in reviewed({}, {"page.html": text}).findings]


def test_the_key_named_in_a_signed_link_is_not_a_leak():
    assert rules_for(f'<img src="https://files.example.com/a.png?X-Amz-Credential={KEY}%2F2026">') == []
    assert rules_for(f'<p data-key="{KEY}">') == ["hardcoded-secret"]
