"""The OSV service. It is sent the names and versions of packages, and nothing else."""

from __future__ import annotations

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import quote

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from review_agent.core.packages import Release
from review_agent.dependencies.database import Database, LookupFailed
from review_agent.dependencies.osv import Record
from review_agent.version import VERSION

BATCH_SIZE = 1000
BACKOFF_SECONDS = 0.5
_MOST_PAGES = 100
_TIMEOUT_SECONDS = 30
_CONNECTIONS = 8

Answer = TypeVar("Answer", bound=BaseModel)


class _Match(BaseModel):
    id: str


class _Matches(BaseModel):
    vulns: list[_Match] = []
    next_page_token: str = ""


class _Batch(BaseModel):
    results: list[_Matches]


class Service(Database):
    def __init__(self, address: str) -> None:
        self._address = address.rstrip("/")
        self._records: dict[str, Record] = {}

    def affecting(self, releases: Collection[Release]) -> dict[Release, list[Record]]:
        # A query changes nothing, so a POST may be repeated too.
        retry = Retry(
            2,
            allowed_methods=None,
            status_forcelist=(429, 500, 502, 503, 504),
            backoff_factor=BACKOFF_SECONDS,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        with requests.Session() as session, ThreadPoolExecutor(_CONNECTIONS) as pool:
            session.mount(self._address, HTTPAdapter(max_retries=retry))
            session.headers["User-Agent"] = f"review-agent/{VERSION}"
            ids = self._ids(session, releases)
            wanted = sorted({each for found in ids.values() for each in found} - self._records.keys())
            records = pool.map(lambda it: self._ask(session, f"vulns/{quote(it, safe='')}", Record), wanted)
            self._records.update(zip(wanted, records, strict=True))
        return {
            it: [self._records[each] for each in sorted(ids[it]) if not self._records[each].withdrawn] for it in ids
        }

    def _ids(self, session: requests.Session, releases: Collection[Release]) -> dict[Release, set[str]]:
        ids: dict[Release, set[str]] = {release: set() for release in releases}
        pending = [(release, "") for release in ids]
        for _ in range(_MOST_PAGES):
            asked, pending = pending, []
            for start in range(0, len(asked), BATCH_SIZE):
                batch = asked[start : start + BATCH_SIZE]
                results = self._ask(session, "querybatch", _Batch, [_query(*each) for each in batch]).results
                if len(results) != len(batch):
                    raise LookupFailed(f"the OSV service answered {len(results)} of {len(batch)} queries")
                for (release, _token), result in zip(batch, results, strict=True):
                    ids[release].update(match.id for match in result.vulns)
                    if result.next_page_token:
                        pending.append((release, result.next_page_token))
            if not pending:
                return ids
        raise LookupFailed(f"the OSV service's answer has over {_MOST_PAGES} pages")

    def _ask(self, session: requests.Session, path: str, kind: type[Answer], queries: Any = None) -> Answer:
        method, body = ("POST", {"queries": queries}) if queries else ("GET", None)
        try:
            response = session.request(method, f"{self._address}/v1/{path}", json=body, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise LookupFailed(f"the OSV service did not answer ({type(error).__name__})") from error
        if response.status_code != requests.codes.ok:
            raise LookupFailed(f"the OSV service answered with status {response.status_code}")
        try:
            return kind.model_validate_json(response.content)
        except ValidationError as error:
            raise LookupFailed("the OSV service's answer is not in its format") from error


def _query(release: Release, page: str) -> dict[str, object]:
    query = {"package": {"name": release.name, "ecosystem": release.ecosystem}, "version": release.version}
    return {**query, "page_token": page} if page else {**query}
