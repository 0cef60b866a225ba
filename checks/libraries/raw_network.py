"""Input that arrives without a web framework: `http.server`, WSGI, ASGI and message queues."""

from review_agent.rule.tables import Handler, Library, Sink

from .responses import html_body

_HANDLER = "http.server.BaseHTTPRequestHandler"


SERVERS = Library(
    modules="http socketserver cgi websockets",
    aliases={"http.server.{Simple,CGI}HTTPRequestHandler BaseHTTPServer.BaseHTTPRequestHandler": _HANDLER},
    sources=f"{_HANDLER}.{{path,headers,rfile,requestline}} cgi.FieldStorage wsgi.environ asgi.{{scope,receive}}",
    messages="""socketserver.StreamRequestHandler.rfile socketserver.{Base,Stream}RequestHandler.request.recv
        asyncio.StreamReader.{read,readline,readexactly,readuntil}""",
    sinks=(
        Sink("html", f"{_HANDLER}.wfile.write", html_body(0), detail="streamed"),
        Sink("redirect", f"{_HANDLER}.send_header", "1 value", lambda call: call.first.text.lower() == "location"),
    ),
    handlers=(
        Handler(signature="environ start_response", types={"environ": "wsgi.environ"}),
        Handler(signature="scope receive send", types={"scope": "asgi.scope", "receive": "asgi.receive"}),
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
