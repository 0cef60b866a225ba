"""The ways in which checking a server's certificate or host key is switched off."""

from __future__ import annotations

import ast
import re

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Class,
    Frame,
    Function,
    Instance,
    Library,
    LocalOperation,
    Located,
    Modelled,
    Origin,
    Place,
    Root,
    Sink,
    Source,
    Value,
    Variable,
    constant,
    derive,
    record,
)

OFF_BY_DEFAULT = "off by default"
"""Marks a field of a configuration object whose declared default is `False`. Its place is that default."""
_NOT_VERIFIED = "Certificates are not verified"
_ANY_HOST_KEY = "Any SSH host key is accepted"
_KEEP_VERIFYING = "Use `ssl.create_default_context()`, and give it a private authority with `cafile=`."
_HTTP_CLIENTS = ("requests", "httpx", "aiohttp", "urllib3", "niquests")
_MAY_SWITCH = re.compile(r"(?i)verif|ssl|tls|cert")
_OFF_WHEN_FALSE = """verify verify_ssl ssl_verify verify_certs validate_cert validate_certs verify_certificate
    verify_server_certificate ssl_verify_cert""".split()  # noqa: SIM905
_OFF_WHEN_TRUE = ("tlsAllowInvalidCertificates", "tlsInsecure", "disable_ssl_certificate_validation")
_MODES = ("cert_reqs", "ssl_cert_reqs", "validate")
_CONFIGURED = """ssl.wrap_socket urllib3.{PoolManager,ProxyManager,HTTPSConnectionPool} ldap3.Tls httplib2.Http
    {elasticsearch,opensearchpy}.{,Async}{Elasticsearch,OpenSearch} pymongo.MongoClient docker.tls.TLSConfig hvac.Client
    motor.motor_asyncio.AsyncIOMotorClient redis.{,asyncio.}{Redis,Redis.from_url,from_url} gitlab.Gitlab
    github.Github influxdb_client.InfluxDBClient aiosmtplib.{SMTP,send} httpx.{AsyncHTTPTransport,create_ssl_context}
    websocket.{create_connection,WebSocket,WebSocketApp.run_forever} *.tls_set"""


@record
class Default(LocalOperation):
    """A constructor's parameter or a declared field is `True` or `False` unless someone says otherwise."""

    name: str


@record
class Context(Modelled):
    """An `ssl.SSLContext`."""

    is_server: bool

    def joined(self, other: Modelled) -> Modelled:
        return other if self.is_server and isinstance(other, Context) else self


def _context(frame: Frame, call: Call) -> Value:
    side = (call.argument(0, "purpose", "protocol") or NOTHING).name
    return Value(type=Context(side in ("ssl.Purpose.CLIENT_AUTH", "ssl.PROTOCOL_TLS_SERVER")))


def is_off(switch: Value | None) -> bool:
    return switch is not None and (switch.constant is False or bool(switch.marks(OFF_BY_DEFAULT)))


def _asks_for_no_certificate(mode: Value) -> bool:
    """A mode that data chooses from a table is the operator's choice."""
    is_none = mode.name == "ssl.CERT_NONE" or (mode.string or "").lower() in ("none", "cert_none")
    return is_none and not any(origin.is_data for origin in mode.origins)


def _is_configured_off(call: Call) -> bool:
    nested = call.keywords.get("sslopt", NOTHING).items or {}
    chosen = {keyword.arg for keyword in call.node.keywords if isinstance(keyword.value, ast.Subscript)}
    modes = [call.keywords.get(name) or nested.get(name) for name in _MODES if name not in chosen]
    return (
        any(map(_asks_for_no_certificate, filter(None, modes)))
        or any(is_off(call.keywords.get(name)) for name in _OFF_WHEN_FALSE)
        or any(call.constant(None, name) is True for name in _OFF_WHEN_TRUE)
    )


def _note_store(frame: Frame, holder: Value, name: str, value: Value, statement: Located) -> None:
    is_server = isinstance(holder.type, Context) and holder.type.is_server
    if name == "hostkeys" and holder.name == "pysftp.CnOpts" and value.constant is None:
        frame.emit(Sink("tls", "", detail=_ANY_HOST_KEY, advice="Load a file of known hosts."), statement, value)
    elif (
        (name == "verify_mode" and _asks_for_no_certificate(value) and not is_server)
        or (name in _OFF_WHEN_FALSE and is_off(value) and _is_a_client(frame, holder, name))
        or value.name == "ssl._create_unverified_context"
    ):
        frame.emit(Sink("tls", "", detail=_NOT_VERIFIED), statement, value)


def _is_a_client(frame: Frame, holder: Value, attribute: str) -> bool:
    """A session, or a library's configuration object. `verify` alone may mean anything on another object."""
    if isinstance(holder.type, Instance):
        return "requests.Session" in map(frame.knowledge.canonical, frame.project.outside_bases(holder.type.class_))
    if attribute != "verify":
        return not isinstance(holder.type, Class)
    return holder.name.startswith(_HTTP_CLIENTS) or (holder.type is None and frame.imports(*_HTTP_CLIENTS))


def _declared_default(statement: ast.stmt) -> ast.expr | None:
    """`False` in `verify: bool = False` and in `verify: bool = Field(default=False)`."""
    node = statement.value if isinstance(statement, ast.AnnAssign) else None
    if isinstance(node, ast.Call):
        return next((it.value for it in node.keywords if it.arg == "default"), next(iter(node.args), None))
    return node


def _configured_field(frame: Frame, holder: Value, name: str, node: ast.expr) -> Value | None:
    if not isinstance(holder.type, Instance) or not _MAY_SWITCH.search(name) or holder.is_remote:
        return None
    field = frame.project.class_member(holder.type.class_, name)
    default = _declared_default(field.statements[-1]) if isinstance(field, Variable) else None
    if not isinstance(field, Variable) or not isinstance(default, ast.Constant) or default.value is not False:
        return None
    mark = Origin((Root(Source.MARK, OFF_BY_DEFAULT), name), Place(field.module, default))
    return Value((mark, *derive(holder.origins, name)), "number")


def _note_defaults(frame: Frame, definition: Function | Class) -> None:
    defaults: list[tuple[str, ast.expr | None]] = []
    if isinstance(definition, Class):
        fields = [it for it in definition.node.body if isinstance(it, ast.AnnAssign)]
        defaults += [(it.target.id, _declared_default(it)) for it in fields if isinstance(it.target, ast.Name)]
    elif definition.name == "__init__":
        given = definition.node.args
        defaults += zip([it.arg for it in given.args[::-1]], given.defaults[::-1], strict=False)
        defaults += zip([it.arg for it in given.kwonlyargs], given.kw_defaults, strict=True)
    for name, node in defaults:
        is_flag = isinstance(node, ast.Constant) and isinstance(node.value, bool)
        if is_flag and isinstance(node, ast.Constant) and (name != "verify" or frame.imports(*_HTTP_CLIENTS)):
            frame.emit(Default(name), node, constant(node.value))


TLS = Library(
    modules="ssl ldap ldap3 asyncssh",
    calls={"ssl.{create_default_context,SSLContext} urllib3.util.{,ssl_.}create_urllib3_context": _context},
    store=_note_store,
    attribute=_configured_field,
    definition=_note_defaults,
    sinks=(
        Sink("tls", "ssl._create_unverified_context", "*", advice=_KEEP_VERIFYING, detail=_NOT_VERIFIED),
        Sink("tls", _CONFIGURED, "*", _is_configured_off, detail=_NOT_VERIFIED),
        Sink(
            "tls",
            "{*,pycurl.Curl}.setopt",
            "*",
            lambda call: call.first.name.endswith(".SSL_VERIFYPEER") and call.constant(1) == 0,
            detail=_NOT_VERIFIED,
        ),
        Sink(
            "tls",
            "*.tls_insecure_set",
            "*",
            lambda call: call.constant(0) is True,
            detail="The certificate of any host is accepted",
        ),
        Sink(
            "tls",
            "ldap.set_option *.set_option",
            "*",
            lambda call: (call.argument(1) or NOTHING).name.endswith(("OPT_X_TLS_NEVER", "OPT_X_TLS_ALLOW")),
            "Use `ldap.OPT_X_TLS_DEMAND`, and name a private authority with `OPT_X_TLS_CACERTFILE`.",
            "The LDAP server's certificate is not verified",
        ),
        Sink(
            "tls",
            "asyncssh.connect",
            "*",
            lambda call: call.constant(None, "known_hosts") is None,
            "Pass a `known_hosts` file.",
            _ANY_HOST_KEY,
        ),
    ),
)
