"""Encoding, escaping and URLs in the standard library and its small companions."""

from __future__ import annotations

import ast

from review_agent.rule.tables import (
    NOTHING,
    OFF_SITE,
    Call,
    Check,
    Frame,
    Library,
    Value,
    about,
    about_hosts,
    both,
    concatenate,
    derive,
    facts,
    knowing,
    merge,
    mutate,
    up_to,
    verdict,
)

_CHECKED = frozenset({facts.CHECKED})
_MARKUP = "html xml xpath"
_PERCENT_ENCODED = "html xml xpath sql shell code template ldap"


def _holder(call: Call) -> ast.expr:
    return call.node.func.value if isinstance(call.node.func, ast.Attribute) else call.node


def _buffer(frame: Frame, call: Call) -> Value:
    return Value(call.first.origins, call.name, text=call.first.text)


def _write(frame: Frame, call: Call) -> Value:
    buffer = call.receiver or NOTHING
    so_far = [Value(buffer.origins, text=buffer.text)] if buffer.text or buffer.origins else []
    written = concatenate(frame, [*so_far, call.first], call.node)
    mutate(frame, _holder(call), Value(written.origins, buffer.type, text=written.text))
    return NOTHING


def _contents(frame: Frame, call: Call) -> Value | None:
    return call.receiver and Value(call.receiver.origins, "str", text=call.receiver.text)


def _set_option(frame: Frame, call: Call) -> Value | None:
    if len(call.arguments) != 3 or call.receiver is None:
        return None
    section, option, value = call.arguments
    if section.is_constant and option.is_constant:
        mutate(frame, _holder(call), call.receiver.with_item((section.constant, option.constant), value))
    else:
        mutate(frame, _holder(call), call.receiver.with_origins(merge(call.receiver.origins, value.origins)))
    return NOTHING


def _get_option(frame: Frame, call: Call) -> Value:
    parser = call.receiver or NOTHING
    key = tuple(argument.constant for argument in call.arguments[:2])
    return (parser.items or {}).get(key) or Value(parser.origins)


def _url_join(frame: Frame, call: Call) -> Value:
    """The second part may name a host of its own, so the first does not fix it."""
    return Value(call.origins(), "str")


def _quoted(frame: Frame, call: Call) -> Value:
    keeps_slash = call.method == "quote" and call.constant(1, "safe", default="/") != ""
    learnt = facts.safe_for(f"{_PERCENT_ENCODED} url" + ("" if keeps_slash else " path redirect"))
    return Value(knowing(call.origins(), learnt), "str")


def _shell_quoted(frame: Frame, call: Call) -> Value:
    learnt = facts.safe_for(f"shell {facts.SHELL_QUOTED}")
    return Value(tuple(it.knowing(_CHECKED if "shell" in it.facts else learnt) for it in call.origins()), "str")


def _replace_parts(frame: Frame, call: Call) -> Value | None:
    if call.receiver is None:
        return None
    is_local = "netloc" in call.keywords and not call.keywords["netloc"].origins
    origins = merge(call.receiver.origins, *(value.origins for value in call.keywords.values()))
    return Value(knowing(origins, OFF_SITE) if is_local else origins, call.receiver.type)


def _address(frame: Frame, call: Call) -> Value:
    """Code that turns a URL's host into an address does so to judge where the URL leads."""
    frame.vetted = both(frame.vetted, about_hosts(call.first.origins))
    frame.learn(about(call.first.origins, facts.VALIDATED - OFF_SITE | {facts.CHECKED}))
    if not about_hosts(call.first.origins):
        frame.vetted = both(frame.vetted, {up_to(it.key, "resolved") or it.key: OFF_SITE for it in call.first.origins})
    return Value(derive(call.first.origins, "address", facts.HARMLESS))


def _is_a_url(frame: Frame, call: Call) -> Value:
    is_public = call.constant(1, "public") is True
    return verdict(call.first.origins, about(call.first.origins, facts.safe_for("argument" + " url" * is_public)))


def _resolved(frame: Frame, call: Call) -> Value:
    return Value(derive(call.first.origins, "resolved", facts.HARMLESS - OFF_SITE))


TEXT = Library(
    modules="io json base64 html urllib urllib3 shlex string configparser ipaddress",
    aliases={
        "six.moves.urllib": "urllib",
        "urllib3.util.{parse_url,url.parse_url}": "urllib.parse.urlparse",
        "simplejson ujson orjson flask.json": "json",
        "configparser.{RawConfigParser,SafeConfigParser}": "configparser.ConfigParser",
        "six.{StringIO,BytesIO} io.BytesIO": "io.StringIO",
        "pipes.quote six.moves.shlex_quote": "shlex.quote",
    },
    returns={
        "urllib.parse.{urlparse,urlsplit}": "urllib.parse.ParseResult",
        "shlex.split": "list",
        "json.dumps": "json.Text",
        "string.Template": "str",
    },
    passes="""json.{load,loads} ast.literal_eval shlex.split string.Template csv.{reader,DictReader} io.TextIOWrapper
        urllib.parse.{urlparse,urlsplit,urlunparse,urlunsplit,urldefrag,ParseResult.geturl} yarl.URL furl.furl
        six.{ensure_str,ensure_text,ensure_binary,text_type} codecs.encode yaml.safe_load tomllib.loads
        msgpack.{loads,unpackb} xmltodict.parse jwt.decode markdown.markdown
        textwrap.{fill,shorten} inspect.cleandoc subprocess.list2cmdline unidecode.unidecode httpx.URL
        {toml,tomli,json5,cbor2,bson,rapidjson}.loads msgspec.json.decode json.JSONDecoder.decode
        cgi.parse_header werkzeug.http.parse_options_header email.header.{decode_header,make_header}
        email.message_from_{bytes,string} email.utils.{parseaddr,unquote} io.BufferedReader gzip.GzipFile
        fastapi.encoders.jsonable_encoder django.shortcuts.resolve_url werkzeug.urls.iri_to_uri
        asyncio.{wait_for,shield} types.MappingProxyType collections.ChainMap""",
    decodes="""urllib.parse.{unquote,unquote_plus,unquote_to_bytes,parse_qs,parse_qsl} html.unescape codecs.decode
        base64.{b64decode,urlsafe_b64decode,standard_b64decode,b32decode,decodebytes} binascii.{unhexlify,a2b_base64}
        builtins.bytes.fromhex {zlib,gzip,bz2,lzma,brotli}.decompress urllib.request.url2pathname""",
    sanitisers={
        "html.escape cgi.escape xml.sax.saxutils.{escape,quoteattr} markupsafe.{escape,escape_silent}": _MARKUP,
        "bleach.{clean,linkify} nh3.clean markupsafe.Markup.escape": "html",
        "json.dumps": "code",
        "base64.{b64encode,urlsafe_b64encode,b32encode,encodebytes} binascii.hexlify urllib.parse.urlencode": "all",
        "slugify.slugify": "all",
    },
    checks=(
        # Being well formed does not say where an address leads.
        Check("validators.{domain,ipv4,ipv6,ip_address,hostname}", "shell argument sql html path ldap code template"),
        Check("validators.{uuid,slug} keyword.iskeyword", "all"),
    ),
    calls={
        "json.Text.encode": lambda frame, call: call.receiver,
        "io.StringIO": _buffer,
        "io.StringIO.{write,writelines}": _write,
        "io.StringIO.{getvalue,read}": _contents,
        "configparser.ConfigParser.set": _set_option,
        "configparser.ConfigParser.get": _get_option,
        "shlex.{quote,join}": _shell_quoted,
        "validators.url": _is_a_url,
        "urllib.parse.urljoin": _url_join,
        "urllib.parse.{quote,quote_plus}": _quoted,
        "urllib.parse.ParseResult._replace": _replace_parts,
        "ipaddress.{ip_address,IPv4Address,IPv6Address,ip_network}": _address,
        "socket.{gethostbyname,gethostbyname_ex,getaddrinfo} *.getaddrinfo": _resolved,
    },
)
