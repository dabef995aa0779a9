"""Each server here is the test's own."""

import socket

import pytest

from tests.support.sandbox import python


@pytest.mark.parametrize("is_open", [False, True])
async def test_the_hosts_tcp_server(chat, write_config, is_open):
    write_config(f"[sandbox]\nnetwork = {str(is_open).lower()}")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        result = await chat()(f"echo hi > /dev/tcp/127.0.0.1/{port} && echo reached")
    assert (result.text == "reached\n") == is_open
    assert ("There is no network" in result.text) != is_open


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize(
    ("kind", "code"),
    [
        (socket.SOCK_STREAM, "socket(AF_UNIX).connect('s')"),
        (socket.SOCK_DGRAM, "socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'hi', 's')"),
    ],
)
async def test_the_hosts_unix_socket_is_closed(chat, write_config, is_open, kind, code):
    write_config(f"[sandbox]\nnetwork = {str(is_open).lower()}")
    with socket.socket(socket.AF_UNIX, kind) as server:
        server.bind("s")
        if kind == socket.SOCK_STREAM:
            server.listen()
        result = await chat()(python(f"from socket import *; {code}"))
    assert "PermissionError" in result.text
    assert "Unix sockets are closed" in result.text
