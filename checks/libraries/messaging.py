"""Input that comes as a message or a remote call: WebSockets, Socket.IO, Channels, Twisted and RPC."""

from __future__ import annotations

import ast

from review_agent.rule.tables import Class, Frame, Function, Handler, Library, Value, dotted, facts, knowing, remote

_CONSUMERS = "channels.generic.websocket.{,Async}{,Json}WebsocketConsumer"
_GATEWAY_PARTS = ("body", "headers", "queryStringParameters", "multiValueQueryStringParameters", "pathParameters")

WEBSOCKETS = Library(
    modules="socketio flask_socketio channels autobahn",
    aliases={
        "socketio.AsyncServer": "socketio.Server",
        "websockets.{WebSocketServerProtocol,server.WebSocketServerProtocol}": "websockets.ServerConnection",
        "websockets.{asyncio,sync}.server.ServerConnection": "websockets.ServerConnection",
    },
    messages="""aiohttp.web.WebSocketResponse.{receive,receive_str,receive_bytes,receive_json,__iter__}
        websockets.ServerConnection.{recv,__iter__} flask.websocket.{receive,receive_json}
        starlette.requests.Request.{receive,iter_bytes} simple_websocket.Server.receive""",
    handlers=(
        Handler(decorators="flask_socketio.SocketIO.{on,event}", parameters="all"),
        Handler(bases="flask_socketio.Namespace", methods="on_*", parameters="all"),
        Handler(decorators="socketio.Server.{on,event}", parameters="all", leading=1),
        Handler(bases="socketio.{,Async}Namespace", methods="on_*", parameters="all", leading=1),
        Handler(decorators="flask_sock.Sock.route", types={"ws": "simple_websocket.Server"}),
        Handler(bases=_CONSUMERS, methods="receive receive_json", parameters="all"),
        Handler(bases="starlette.endpoints.WebSocketEndpoint", methods="on_receive", parameters="all", leading=1),
        Handler(
            bases="autobahn.{twisted,asyncio}.websocket.WebSocketServerProtocol",
            methods="onMessage",
            parameters="all",
            supplied="isBinary",
        ),
        Handler(
            bases="""twisted.internet.protocol.{Protocol,DatagramProtocol}
                twisted.protocols.basic.{LineReceiver,LineOnlyReceiver,NetstringReceiver,Int32StringReceiver}""",
            methods="dataReceived datagramReceived lineReceived stringReceived",
            parameters="all",
        ),
    ),
)


def _read(argument: ast.arg) -> ast.expr:
    return ast.copy_location(ast.Name(argument.arg, ast.Load()), argument)


def _give_request(frame: Frame, function: Function | Class) -> None:
    """gRPC calls the methods of a generated servicer's subclass, and AWS Lambda a function of `event, context`."""
    if (
        not isinstance(function, Function)
        or function.parameters[-1:] != ["context"]
        or len(function.node.args.args) < 2
    ):
        return
    given = function.node.args.args[-2]
    bases = function.owner.node.bases if function.owner else []
    if function.name[:1].isupper() and any(dotted(base).endswith("Servicer") for base in bases):
        message = remote(frame, "grpc.message", _read(given))
        frame.state.variables[given.arg] = Value(knowing(message.origins, frozenset({facts.UNTYPED, "nosql"})))
    elif function.parameters == ["event", "context"] and not function.owner:
        for part in _GATEWAY_PARTS:
            event = frame.state.variables["event"]
            if any(getattr(node, "value", None) == part for node in ast.walk(function.node)):
                frame.state.variables["event"] = event.with_item(
                    part, remote(frame, "lambda.event", _read(given), part)
                )


REMOTE_CALLS = Library(
    modules="grpc xmlrpc rpyc",
    definition=_give_request,
    handlers=(
        Handler(decorators="xmlrpc.server.SimpleXMLRPCServer.register_function", parameters="all"),
        Handler(
            decorators="{Pyro4,Pyro5.api,Pyro5.server,rpyc}.expose{,d} flask_jsonrpc.JSONRPC.method", parameters="all"
        ),
        Handler(bases="rpyc.Service", methods="exposed_*", parameters="all"),
        Handler(bases="twisted.web.xmlrpc.XMLRPC", methods="xmlrpc_*", parameters="all"),
    ),
)
