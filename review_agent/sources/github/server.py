"""Which GitHub to talk to, and with what token."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import field
from urllib.parse import urlsplit

from review_agent.core.records import record
from review_agent.errors import InputError

_PUBLIC = "https://github.com"
_REPOSITORY = r"[\w-][\w.-]{0,99}/(?!\.\.?(?:[/#]|$))[\w.-]{1,100}"
_SHORT_REFERENCE = re.compile(rf"({_REPOSITORY})#([1-9]\d{{0,9}})", re.ASCII)
_ADDRESS = re.compile(rf"(https?://[\w.:-]+)/({_REPOSITORY})/pull/([1-9]\d{{0,9}})(?:[/?#].*)?", re.ASCII)
_TOKEN = re.compile(r"[!-~]*")


@record
class Server:
    url: str
    api_url: str
    token: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Server:
        """Either address follows from the other, as it does on github.com, GHE.com and Enterprise Server."""
        url, api_url = (_address(environment, name) for name in ("GITHUB_SERVER_URL", "GITHUB_API_URL"))
        if not url:
            url = api_url.removesuffix("/api/v3").replace("://api.", "://") or _PUBLIC
        if not api_url:
            hosted = url == _PUBLIC or url.endswith(".ghe.com")
            api_url = url.replace("://", "://api.") if hosted else f"{url}/api/v3"
        token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
        if not _TOKEN.fullmatch(token):
            raise InputError("The GitHub token holds a space or another character that no token has. Set it again.")
        return cls(url, api_url, token)

    def locate(self, reference: str) -> tuple[str, int]:
        """The repository and number of `owner/repo#12` or of a pull request's address."""
        if short := _SHORT_REFERENCE.fullmatch(reference.strip()):
            return short[1], int(short[2])
        address = _ADDRESS.fullmatch(reference.strip())
        if not address:
            raise InputError("--pr takes owner/repo#12 or the address of a pull request, which ends in /pull/12.")
        # A pasted address must not decide where the token goes.
        if urlsplit(address[1]).netloc.lower().removeprefix("www.") != urlsplit(self.url).netloc.lower():
            raise InputError(
                f"That pull request is not on {self.url}, the only server that is sent your token. "
                f"If you trust it, set GITHUB_SERVER_URL={address[1]} and a GITHUB_TOKEN made there."
            )
        return address[2], int(address[3])

    @property
    def git_credentials(self) -> str:
        return base64.b64encode(f"x-access-token:{self.token}".encode("ascii")).decode("ascii")

    def without_token(self, text: str) -> str:
        """For words from a server or a proxy, which may quote the request."""
        return text.replace(self.git_credentials, "***").replace(self.token, "***") if self.token else text


def _address(environment: Mapping[str, str], name: str) -> str:
    address = environment.get(name, "").strip().rstrip("/")
    if address and not re.fullmatch(r"https?://[\w.-]+(?::\d{1,5})?(?:/[\w./-]*)?", address, re.ASCII):
        raise InputError(f"{name} must be a plain address such as https://git.example.com, with no user or query.")
    return address
