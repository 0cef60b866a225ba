"""Input that arrives without a web framework: `http.server`, WSGI, ASGI and message queues."""

from review_agent.rule.tables import NOTHING, Call, Handler, Library, Sink, Value

from .responses import html_body

_HANDLER = "http.server.BaseHTTPRequestHandler"


def _location(headers: Value | None) -> Value | None:
    """From a list of names and values."""
    pairs = [pair.contents() for pair in (headers or NOTHING).contents()]
    return next((pair[1] for pair in pairs if len(pair) == 2 and pair[0].text.lower() == "location"), None)


def _wsgi_location(call: Call) -> Value | None:
    return None if call.first.text.startswith("2") else _location(call.argument(1, "headers"))


def _asgi_location(call: Call) -> Value | None:
    message = call.first.items or {}
    return None if message.get("status", NOTHING).constant == 201 else _location(message.get("headers"))


SERVERS = Library(
    modules="http socketserver cgi websockets",
    aliases={"http.server.{Simple,CGI}HTTPRequestHandler BaseHTTPServer.BaseHTTPRequestHandler": _HANDLER},
    sources=f"{_HANDLER}.{{path,headers,rfile,requestline}} cgi.FieldStorage wsgi.environ asgi.{{scope,receive}}",
    request_keys="""PATH_INFO QUERY_STRING REQUEST_URI RAW_URI wsgi.input
        HTTP_{COOKIE,USER_AGENT,X_FORWARDED_FOR,DESTINATION,ACCEPT_LANGUAGE}""",
    messages="""socketserver.StreamRequestHandler.rfile socketserver.{Base,Stream}RequestHandler.request.recv
        asyncio.StreamReader.{read,readline,readexactly,readuntil}""",
    sinks=(
        Sink("html", f"{_HANDLER}.wfile.write", html_body(0), detail="streamed"),
        Sink("redirect", f"{_HANDLER}.send_header", "1 value", lambda call: call.first.text.lower() == "location"),
        Sink("redirect", "wsgi.start_response", _wsgi_location),
        Sink("redirect", "asgi.send", _asgi_location),
    ),
    handlers=(
        Handler(
            signature="environ start_response",
            types={"environ": "wsgi.environ", "start_response": "wsgi.start_response"},
        ),
        Handler(
            signature="scope receive send",
            types={"scope": "asgi.scope", "receive": "asgi.receive", "send": "asgi.send"},
        ),
        Handler(signature="reader writer", types={"reader": "asyncio.StreamReader"}),
        Handler(
            bases="asyncio.{Protocol,DatagramProtocol}", methods="data_received datagram_received", parameters="all"
        ),
    ),
)

QUEUES = Library(
    modules="pika kafka confluent_kafka paho",
    returns={
        "redis.Redis.pubsub": "redis.PubSub",
    },
    messages="""{kafka.KafkaConsumer,aiokafka.AIOKafkaConsumer}.{__iter__,poll}
        confluent_kafka.Consumer.{poll,consume} redis.PubSub.{listen,get_message}
        *.{receive_message,basic_get} queue.body""",
    handlers=(
        Handler(signature="ch method properties body", types={"body": "queue.body"}),
        Handler(signature="channel method properties body", types={"body": "queue.body"}),
        Handler(signature="client userdata", types={"msg": "queue.body", "message": "queue.body"}),
    ),
)
