"""Tokens that are known by their format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .candidate import Candidate, Kind, occurrences

_B62 = "[A-Za-z0-9]"
_B64 = "[A-Za-z0-9+/]"
_URL64 = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"


class _Format(NamedTuple):
    description: str
    anchors: tuple[str, ...]
    rest: str
    """What follows an anchor. Its one group is the random part. Every repeat is bounded."""
    limited: bool = False
    before: str = ""
    """What precedes the anchor, for a token that does not start with it."""


_FORMATS = (
    _Format("an AWS access key", ("AKIA",), "([A-Z0-9]{16})"),
    _Format("a temporary AWS access key", ("ASIA",), "([A-Z2-7]{16})", limited=True),
    _Format("a GitHub token", ("gh",), f"[pousr]_({_B62}{{30,251}})"),
    _Format("a GitHub token", ("github_pat_",), "([A-Za-z0-9_]{60,244})"),
    _Format("a GitLab token", ("glpat-", "gldt-", "glrt-", "glptt-"), rf"({_URL64}{{20,300}}(?:\.\w{{2,12}}){{0,2}})"),
    _Format("a Slack token", ("xox",), r"[abeprs]-(?:\d{1,14}-){1,4}([A-Za-z0-9]{16,200})"),
    _Format("a Slack app token", ("xapp-",), rf"\d-\w{{8,14}}-\d{{8,14}}-({_B62}{{32,100}})"),
    _Format("a Slack webhook", ("hooks.slack.com/",), rf"[a-z]{{8,9}}/(?:\w{{8,20}}/){{2,3}}({_B62}{{20,40}})"),
    _Format("a Discord webhook", ("/api/webhooks/",), rf"\d{{17,20}}/({_URL64}{{60,80}})"),
    _Format("a Stripe live key", ("sk_live_", "rk_live_"), f"({_B62}{{20,247}})"),
    _Format("a Stripe test key", ("sk_test_", "rk_test_"), f"({_B62}{{24,247}})", limited=True),
    _Format("a webhook signing secret", ("whsec_",), f"({_B64}{{32,100}})"),
    _Format("an Anthropic API key", ("sk-ant-",), rf"[a-z]{{3,5}}\d\d-({_URL64}{{32,200}})"),
    _Format("an OpenAI API key", ("sk-",), f"(?:proj|svcacct|admin)-({_URL64}{{40,250}})"),
    _Format("an OpenRouter API key", ("sk-or-v1-",), f"({_HEX}{{64}})"),
    _Format("a model provider's API key", ("sk-",), f"({_B62}{{32,64}})"),
    _Format("a Groq API key", ("gsk_",), f"({_B62}{{52}})"),
    _Format("an xAI API key", ("xai-",), f"({_B62}{{80}})"),
    _Format("a Hugging Face token", ("hf_",), f"({_B62}{{34,40}})"),
    _Format("a Replicate token", ("r8_",), f"({_B62}{{37}})"),
    _Format("a Google API key", ("AIza",), f"({_URL64}{{35}})", limited=True),
    _Format("a Google OAuth client secret", ("GOCSPX-",), f"({_URL64}{{28}})"),
    _Format("a Google access token", ("ya29.",), f"({_URL64}{{50,2000}})", limited=True),
    _Format("an Azure access key", ("AccountKey=", "SharedAccessKey="), f"({_B64}{{43,86}}={{1,2}})"),
    _Format("an Azure client secret", ("Q~",), r"([\w~.-]{31,34})", before=r"[\w~.]{3}\d"),
    _Format("a SendGrid API key", ("SG.",), rf"({_URL64}{{22}}\.{_URL64}{{43}})"),
    _Format("a Mailgun API key", ("key-",), f"({_HEX}{{32}})", limited=True),
    _Format("a Mailchimp API key", ("-us",), r"\d{1,2}()", before=f"{_HEX}{{32}}"),
    _Format("a Twilio API key", ("SK",), f"({_HEX}{{32}})", limited=True),
    _Format("a Telegram bot token", (":AA",), f"({_URL64}{{33}})", before=r"(?:bot)?\d{8,10}"),
    _Format("an npm token", ("npm_",), f"({_B62}{{36}})"),
    _Format("a PyPI token", ("pypi-AgE",), f"({_URL64}{{50,1000}})"),
    _Format("a RubyGems API key", ("rubygems_",), f"({_HEX}{{48}})"),
    _Format("a Docker Hub token", ("dckr_",), f"[op]at_({_URL64}{{27,40}})"),
    _Format("a DigitalOcean token", ("_v1_",), f"({_HEX}{{64}})", before="do[opr]"),
    _Format("a Shopify token", ("shp",), "(?:at|ca|pa|ss)_([0-9a-fA-F]{32})"),
    _Format("a Square token", ("sq0",), f"(?:atp|csp)-({_URL64}{{22,43}})"),
    _Format("a Databricks token", ("dapi",), f"({_HEX}{{32}})(?:-[0-9])?"),
    _Format("a Vault token", ("hvs.", "hvb."), f"({_URL64}{{24,300}})"),
    _Format("a Terraform token", (".atlasv1.",), f"({_URL64}{{60,90}})", before=f"{_B62}{{14}}"),
    _Format("a Grafana token", ("glsa_",), f"({_B62}{{32}})_{_HEX}{{8}}"),
    _Format("a Sentry token", ("sntry",), "[su]_([A-Za-z0-9+/=_]{60,400})"),
    _Format("an Atlassian token", ("ATATT3",), "([A-Za-z0-9_=-]{100,250})"),
    _Format("a Linear API key", ("lin_api_",), f"({_B62}{{40}})"),
    _Format("a Postman API key", ("PMAK-",), f"({_HEX}{{24}}-{_HEX}{{34}})"),
    _Format("an age secret key", ("AGE-SECRET-KEY-1",), "([A-Z0-9]{58})"),
)
_JSON_WEB_TOKEN = rf"eyJ{_URL64}{{10,500}}+\.eyJ{_URL64}{{10,4000}}+\.({_URL64}{{20,700}}+)"
_LONGEST_LEAD = 40
_FURTHEST_ANCHOR = 100
_WORD_SHAPE = bytes(ord("w" if chr(code).isalnum() or chr(code) in "_-+~" else " ") for code in range(256))
_LONG_WORD = b"w" * 20
# Azure's storage emulator has one key, which its manual prints.
_EMULATOR_ACCOUNT = "devstoreaccount1"


def provider_tokens(text: str) -> Iterator[Candidate]:
    sample = _around_long_words(text)
    for format_ in _FORMATS:
        for anchor in format_.anchors:
            if anchor in sample:
                yield from _tokens(text, format_, anchor)
    for position in occurrences(text, "eyJ"):
        if _starts_a_word(text, position) and (match := re.compile(_JSON_WEB_TOKEN).match(text, position)):
            yield Candidate(position, match.end(), match[1], Kind.TOKEN, "a JSON Web Token", limited=True)


def _around_long_words(text: str) -> str:
    """Every token holds a long unbroken word, so the many anchors need be sought only next to those."""
    data = text.encode("ascii", "replace")
    shape = data.translate(_WORD_SHAPE)
    pieces, end = [], 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        previous, end = end, shape.find(b" ", start) % (len(shape) + 1)
        pieces.append(text[max(previous, start - _FURTHEST_ANCHOR) : end])
    return "".join(pieces)


def _tokens(text: str, format_: _Format, anchor: str) -> Iterator[Candidate]:
    for position in occurrences(text, anchor):
        if not (format_.before or anchor[0] == "/" or _starts_a_word(text, position)):
            continue
        match = re.compile(f"{format_.rest}(?!{_URL64})").match(text, position + len(anchor))
        if not match:
            continue
        start, value = position, match[1]
        if format_.before:
            lead = re.compile(rf"\b{format_.before}\Z").search(text, max(0, position - _LONGEST_LEAD), position)
            if not lead:
                continue
            start, value = lead.start(), value or lead[0]
        elif anchor[-1] in "=/":
            start = match.start(1)
        before_it = text[max(0, position - 100) : position]
        # A signed link names the key that signed it, and is made to be handed out.
        if _EMULATOR_ACCOUNT not in before_it and not before_it.endswith(("X-Amz-Credential=", "AWSAccessKeyId=")):
            yield Candidate(start, match.end(), value, Kind.PROVIDER_TOKEN, format_.description, format_.limited)


def _starts_a_word(text: str, position: int) -> bool:
    before = text[max(0, position - 2) : position]
    return not before or before in ("\\n", "\\t", ":-") or not (before[-1].isalnum() or before[-1] in "_-+")
