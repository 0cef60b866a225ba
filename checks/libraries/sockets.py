"""Sockets, and who can reach them: the address that one is given stays on its value."""

from __future__ import annotations

import ast

from review_agent.rule.tables import (
    NOTHING,
    Call,
    Frame,
    Library,
    Sink,
    Source,
    Value,
    constant,
    facts,
    knowing,
    mutate,
    remote,
    sequence,
)

_IS_LOCAL = ".is-local"
_LOCAL_SCHEMES = ("ipc://", "inproc://")
_UNPICKLES = Sink("deserialise", "", advice="Exchange JSON with `send_json` and `recv_json`.")


def _is_local(call: Call) -> object:
    """True, False, or anything else if the socket's address is not known."""
    return ((call.receiver or NOTHING).items or {}).get(_IS_LOCAL, NOTHING).constant


def _socket(frame: Frame, call: Call) -> Value:
    is_local = call.method == "socketpair" or (call.argument(0, "family") or NOTHING).name == "socket.AF_UNIX"
    made = Value(type="socket.Socket").with_item(_IS_LOCAL, constant(is_local))
    return sequence("tuple", [made, made]) if call.method == "socketpair" else made


def _accept(frame: Frame, call: Call) -> Value:
    return sequence("tuple", [Value(type="socket.Socket", items=(call.receiver or NOTHING).items), NOTHING])


def _address(frame: Frame, call: Call) -> Value:
    """One address on the network opens a ZeroMQ socket to it, whatever others it has."""
    address = call.first.text
    if call.receiver and isinstance(call.node.func, ast.Attribute) and _is_local(call) is not False:
        is_local = address.startswith(_LOCAL_SCHEMES)
        known = constant(is_local) if is_local or address.startswith("tcp://") else NOTHING
        mutate(frame, call.node.func.value, call.receiver.with_item(_IS_LOCAL, known))
    return NOTHING


def _received(frame: Frame, call: Call) -> Value:
    data, is_local = remote(frame, call.name or "socket.Socket.recv", call.node), _is_local(call)
    if is_local is False or (is_local is not True and not call.name.startswith("zmq.")):
        return data
    return data.with_origins(
        knowing(data.origins, frozenset({facts.LOCAL_PEER if is_local is True else facts.ANY_PEER}))
    )


def _received_by_any(frame: Frame, call: Call) -> Value | None:
    """A socket's `recv` is given a size, and a pipe's is not."""
    return remote(frame, "socket.Socket.recv", call.node) if call.arguments or frame.imports("websockets") else None


def _received_object(frame: Frame, call: Call) -> Value:
    """Processes of one program talk in this way, so the peer is a stranger only on an address that is seen."""
    is_seen = isinstance(_is_local(call), bool)
    data = _received(frame, call) if is_seen else frame.unknown(call.node, "peer", Source.REPLY)
    frame.emit(_UNPICKLES, call.node, data, call)
    return data


_RECEIVES = "socket.Socket.{recv,recvfrom,makefile} zmq.Socket.{recv,recv_string,recv_json,recv_multipart}"
SOCKETS = Library(
    modules="socket zmq",
    aliases={"zmq.asyncio.Context": "zmq.Context"},
    returns={"zmq.Context.socket": "zmq.Socket", "zmq.Context.instance": "zmq.Context"},
    messages=f"{_RECEIVES} zmq.Socket.recv_pyobj *.recvfrom",
    calls={
        "socket.{socket,socketpair}": _socket,
        "socket.Socket.accept": _accept,
        "zmq.Socket.{bind,connect,bind_to_random_port}": _address,
        _RECEIVES: _received,
        "*.recv": _received_by_any,
        "{zmq.Socket,*}.recv_pyobj": _received_object,
    },
)
