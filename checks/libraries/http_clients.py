"""HTTP clients, and other calls that wait for the network."""

from __future__ import annotations

import ast

from review_agent.rule.tables import Call, Library, Sink, Source, last_name

from .tls import is_off
from .transports import url_at

_VERBS = "get,post,put,patch,delete,head,options"
_REQUESTS = f"requests.{{{_VERBS}}} requests.Session.{{{_VERBS}}}"
_REQUESTS_ANY = "requests.request requests.Session.request"
_HTTPX_SYNC = f"httpx.{{{_VERBS}}} httpx.Client.{{{_VERBS}}}"
_HTTPX_ANY = "httpx.{request,stream} httpx.Client.{request,stream}"
_ASYNC = f"{{httpx.AsyncClient,aiohttp.ClientSession}}.{{{_VERBS},ws_connect}}"
_ASYNC_ANY = "httpx.AsyncClient.{request,stream} aiohttp.ClientSession.request aiohttp.request"
_URLLIB = "urllib.request.{urlopen,urlretrieve}"
_USE_BUNDLE = "Leave verification on. For a private authority, pass the path of its certificate as `verify=`."


def _never_times_out(call: Call) -> bool:
    return call.constant(2 if call.method == "urlopen" else None, "timeout", default=None) is None and (
        call.name != "urllib.request.urlretrieve"
        and not (call.receiver and call.receiver.origins and _is_foreign(call))
    )


def _is_foreign(call: Call) -> bool:
    """Whether the session comes from elsewhere, where an adapter may have given it a timeout."""
    roots = [origin.root for origin in call.receiver.origins] if call.receiver else []
    return not all(root.position or root.label == "self" for root in roots)


def _is_a_kept_client(call: Call) -> bool:
    """An asynchronous client that the application keeps, known by its name and by being given a URL."""
    holder = last_name(getattr(call.node.func, "value", call.node)).lower()
    is_client = holder in ("session", "client", "http") or holder.startswith("http")
    return (
        is_client
        and not any(store in call.name for store in ("redis", "valkey", "cache"))
        and call.awaited
        and any("url" in last_name(it) or "'url'" in ast.unparse(it) for it in call.node.args[:1])
    )


def _asks_a_model(call: Call) -> bool:
    return last_name(getattr(call.node.func, "value", call.node)).lower().endswith(("llm", "chain", "chat_model"))


def _skips_verification(call: Call) -> bool:
    """A plain address that the call itself spells out has no certificate. A base that is set elsewhere may change."""
    start = call.node.args[0] if call.node.args else None
    while isinstance(start, ast.BinOp | ast.JoinedStr):
        start = start.left if isinstance(start, ast.BinOp) else next(iter(start.values), None)
    is_plain = isinstance(start, ast.Constant) and str(start.value).startswith("http://")
    switches = [call.keywords.get(name) for name in ("verify", "verify_ssl", "validate_cert")]
    return not is_plain and (any(map(is_off, switches)) or call.constant(None, "ssl") is False)


CLIENTS = Library(
    modules="requests httpx urllib3 aiohttp pycurl",
    aliases={
        "requests.sessions.Session requests.session": "requests.Session",
        "requests.api": "requests",
        "aiohttp.client.ClientSession": "aiohttp.ClientSession",
        "urllib2": "urllib.request",
    },
    gives={f"{_REQUESTS} {_REQUESTS_ANY} {_HTTPX_SYNC} {_HTTPX_ANY} {_ASYNC} {_ASYNC_ANY} {_URLLIB}": Source.REPLY},
    passes="urllib.request.Request tornado.httpclient.HTTPRequest",
    sinks=(
        Sink(
            "url",
            f"{_REQUESTS} {_HTTPX_SYNC} {_ASYNC} {_URLLIB} tornado.httpclient.{{Async,}}HTTPClient.fetch",
            url_at(0),
        ),
        Sink(
            "url",
            f"{_REQUESTS_ANY} {_HTTPX_ANY} {_ASYNC_ANY} urllib3.PoolManager.{{request,urlopen}} urllib3.request",
            url_at(1),
        ),
        Sink("url", f"*.{{{_VERBS}}}", "0 url", _is_a_kept_client),
        Sink("url", "http.client.{HTTPConnection,HTTPSConnection}", "0 host"),
        Sink(
            "tls",
            f"{_REQUESTS} {_REQUESTS_ANY} {_HTTPX_SYNC} {_HTTPX_ANY} httpx.{{Client,AsyncClient,HTTPTransport}}",
            "*",
            _skips_verification,
            _USE_BUNDLE,
            "Certificates are not verified",
        ),
        Sink(
            "tls",
            f"{_ASYNC} {_ASYNC_ANY} aiohttp.TCPConnector tornado.httpclient.{{HTTPRequest,AsyncHTTPClient.fetch}}",
            "*",
            _skips_verification,
            "Leave verification on. For a private authority, pass `ssl.create_default_context(cafile=...)`.",
            "Certificates are not verified",
        ),
        Sink(
            "tls",
            f"*.{{{_VERBS},request}} boto3.{{client,resource}}",
            "*",
            lambda call: "verify" in call.keywords and _skips_verification(call),
            _USE_BUNDLE,
            "Certificates are not verified",
        ),
        Sink("timeout", f"{_REQUESTS} {_REQUESTS_ANY} {_URLLIB}", "*", _never_times_out),
        Sink(
            "timeout",
            f"{_HTTPX_SYNC} {_HTTPX_ANY} httpx.{{Client,AsyncClient}}",
            "*",
            lambda call: call.constant(None, "timeout") is None,
        ),
        Sink("blocking", f"{_REQUESTS} {_REQUESTS_ANY} {_HTTPX_SYNC} {_HTTPX_ANY} {_URLLIB}", "*", detail="http"),
        Sink("blocking", "urllib3.PoolManager.request urllib3.request", "*", detail="http"),
        Sink(
            "fetch",
            "{requests,requests.Session,httpx,httpx.Client,httpx.AsyncClient}.get urllib.request.urlopen",
            "*",
            detail="request",
        ),
    ),
)

LANGCHAIN = Library(
    modules="langchain langchain_core",
    sinks=(Sink("blocking", "*.invoke", "*", _asks_a_model, detail="http"),),
)

NETWORK = Library(
    modules="socket smtplib redis boto3 openai anthropic",
    returns={
        "socket.{socket,create_connection}": "socket.Socket",
        "boto3.client boto3.Session.client": "boto3.Client",
        "redis.from_url redis.Redis.from_url": "redis.Redis",
    },
    aliases={
        "redis.StrictRedis": "redis.Redis",
        "openai.AzureOpenAI": "openai.OpenAI",
        "openai.OpenAI.chat.completions": "openai.OpenAI.responses",
    },
    sinks=(
        Sink(
            "blocking",
            "socket.{create_connection,gethostbyname,getaddrinfo} smtplib.{SMTP,SMTP_SSL}",
            "*",
            detail="network",
        ),
        Sink(
            "blocking",
            "redis.Redis.{get,set,setex,hget,hset,hgetall,delete,publish,blpop,brpop,keys,incr}",
            "*",
            detail="network",
        ),
        Sink(
            "blocking",
            """boto3.Client.{get_object,put_object,head_object,delete_object,copy_object,list_objects_v2,upload_file,
            upload_fileobj,download_file,download_fileobj,send_message,receive_message,send_email,publish,invoke,
            invoke_model,converse,get_item,put_item,query,scan,get_secret_value}""",
            "*",
            detail="http",
        ),
        Sink(
            "blocking",
            "openai.OpenAI.{responses,embeddings}.create anthropic.Anthropic.messages.create",
            "*",
            detail="http",
        ),
    ),
)
