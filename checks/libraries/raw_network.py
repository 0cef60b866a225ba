"""Input that arrives without a web framework: `http.server`, WSGI, ASGI, sockets and message queues."""

from review_agent.rule.tables import NOTHING, Call, Frame, Handler, Library, Sink, Value, remote, sequence

from .responses import html_body

_HANDLER = "http.server.BaseHTTPRequestHandler"


def _accept(frame: Frame, call: Call) -> Value:
    return sequence("tuple", [Value(type="socket.Socket"), NOTHING])


def _receive(frame: Frame, call: Call) -> Value | None:
    """A socket's `recv` is given a size, and a pipe's is not."""
    is_socket = bool(call.arguments) or frame.imports("websockets")
    return remote(frame, "socket.Socket.recv", call.node) if is_socket else None


SERVERS = Library(
    modules="http socketserver cgi websockets",
    aliases={"http.server.{Simple,CGI}HTTPRequestHandler BaseHTTPServer.BaseHTTPRequestHandler": _HANDLER},
    sources=f"{_HANDLER}.{{path,headers,rfile,requestline}} cgi.FieldStorage wsgi.environ asgi.{{scope,receive}}",
    messages="""socketserver.StreamRequestHandler.rfile socketserver.{Base,Stream}RequestHandler.request.recv
        socket.Socket.{recv,recvfrom,makefile} asyncio.StreamReader.{read,readline,readexactly,readuntil} *.recvfrom""",
    sinks=(
        Sink("html", f"{_HANDLER}.wfile.write", html_body(0), detail="streamed"),
        Sink("redirect", f"{_HANDLER}.send_header", "1 value", lambda call: call.first.text.lower() == "location"),
    ),
    calls={"socket.Socket.accept": _accept, "*.recv": _receive},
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
    modules="pika kafka confluent_kafka zmq paho",
    returns={
        "zmq.Context.socket zmq.asyncio.Context.socket": "zmq.Socket",
        "redis.Redis.pubsub": "redis.PubSub",
    },
    messages="""zmq.Socket.{recv,recv_string,recv_json,recv_multipart}
        {kafka.KafkaConsumer,aiokafka.AIOKafkaConsumer}.{__iter__,poll}
        confluent_kafka.Consumer.{poll,consume} redis.PubSub.{listen,get_message}
        *.{receive_message,basic_get} queue.body""",
    handlers=(
        Handler(signature="ch method properties body", types={"body": "queue.body"}),
        Handler(signature="channel method properties body", types={"body": "queue.body"}),
        Handler(signature="client userdata", types={"msg": "queue.body", "message": "queue.body"}),
    ),
)
