"""Libraries that fetch a URL as part of another job, and the less common HTTP clients."""

from __future__ import annotations

from review_agent.rule.tables import Call, Library, Sink, Source, Value

_VERBS = "{get,post,put,patch,delete,head}"
_CLIENTS = f"""{{curl_cffi.requests,niquests,treq,grequests}}.{_VERBS} httplib2.Http.request
    {{curl_cffi.requests.Session,curl_cffi.requests.AsyncSession,cloudscraper.Scraper}}.{_VERBS}
    {{requests_cache.CachedSession,requests_html.HTMLSession,requests_oauthlib.OAuth2Session}}.{_VERBS}
    urllib.request.OpenerDirector.open"""
_BROWSERS = "selenium.webdriver.{Chrome,Firefox,Edge,Remote}.get"


def _curl_address(call: Call) -> Value | None:
    return call.argument(1) if call.first.name.endswith(".URL") else None


def _an_address(call: Call) -> Value | None:
    """Not a document or a stream, which these calls take as well."""
    is_named = any("url" in origin.words for origin in call.first.origins)
    return call.first if is_named else None


FETCHERS = Library(
    modules="httplib2 curl_cffi cloudscraper feedparser selenium playwright",
    returns={
        "urllib.request.build_opener": "urllib.request.OpenerDirector",
        "cloudscraper.create_scraper": "cloudscraper.Scraper",
    },
    gives={_CLIENTS: Source.REPLY},
    sinks=(
        Sink("url", f"{_CLIENTS} {_BROWSERS}", "0 url uri fullurl"),
        Sink("url", "*.goto", "0 url", lambda call: len(call.arguments) == 1),
        Sink("url", "pycurl.Curl.setopt", _curl_address),
        Sink("url", "{requests,httpx}.Request httpx.{Client,AsyncClient}.build_request", "1 url"),
        Sink("url", "httpx.{Client,AsyncClient} aiohttp.ClientSession openai.{OpenAI,AsyncOpenAI}", "base_url"),
        Sink("url", "weasyprint.HTML", "url"),
        Sink("url", "feedparser.parse lxml.html.parse pandas.read_{html,json,xml}", _an_address),
        Sink(
            "url",
            """websockets.connect websocket.create_connection wget.download {pdfkit,imgkit}.from_url
            trafilatura.fetch_url newspaper.Article git.Repo.clone_from yt_dlp.YoutubeDL.{extract_info,download}
            xmlrpc.client.ServerProxy urllib3.connection_from_url jwt.PyJWKClient
            {langchain,langchain_community}.document_loaders.{WebBaseLoader,RecursiveUrlLoader}""",
            "0 url uri",
        ),
    ),
)
