"""A server with more sockets than it has room for."""

import contextlib
import socket
import ssl
import sys

import pytest
import trustme

from game_net import Limits, Message, Server, Session, SteadyClock
from game_net.transport import crowd
from tests.server.test_server import joined
from tests.waiting import PATIENCE_S, next_event, python, until


def silent_sockets(stack, port, count):
    address = ("127.0.0.1", port)
    return [
        stack.enter_context(socket.create_connection(address, PATIENCE_S)) for _ in range(count)
    ]


def was_dropped(end):
    with contextlib.suppress(ConnectionError):
        return end.recv(1) == b""
    return True


@pytest.mark.parametrize("secure", [False, True], ids=["ws", "wss"])
def test_strangers_past_the_systems_limit_make_way_and_the_rooms_carry_on(secure):
    serving = trusting = None
    if secure:
        serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
        authority = trustme.CA()
        authority.issue_cert("127.0.0.1").configure_cert(serving)
        authority.configure_trust(trusting)
    limits = Limits(connections=20, hello_s=600)
    with (
        Server(token="key", ssl=serving, limits=limits) as server,
        joined(server.url, token="key", ssl=trusting) as first,
        contextlib.ExitStack() as stack,
    ):
        with contextlib.suppress(ImportError):  # both ends' sockets are this process's files
            import resource

            soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(2048, hard)), hard))
        strangers = silent_sockets(stack, server.port, crowd.SELECT_SOCKETS + 40)
        assert was_dropped(strangers[0])
        with joined(server.url, token="key", ssl=trusting) as second:
            second.send("I got in")
        assert next_event(first, Message).data == "I got in"


def test_players_past_the_systems_limit_are_told_that_the_server_is_full(monkeypatch):
    monkeypatch.setattr(crowd, "_most_files", lambda: crowd.OTHER_FILES + crowd.SPARE_SOCKETS + 2)
    with Server() as server, joined(server.url) as first, joined(server.url) as second:
        with Session(server.url, SteadyClock()) as third:
            assert "its limit is 2 connections" in until(lambda: third.problem)
        first.send("still here")
        assert next_event(second, Message).data == "still here"


class Stranger:
    is_player = is_side = aborted = False

    def __init__(self, address):
        self.address = address

    def abort(self):
        self.aborted = True


def test_a_flood_from_one_address_cannot_push_out_a_slow_newcomer():
    door, newcomer = crowd.Crowd(connections=10), Stranger("friend")
    door.add(newcomer)
    for _ in range(2 * crowd.MOST_STRANGERS):
        door.add(Stranger("flood"))
    assert not newcomer.aborted
    assert len(door.sockets) <= crowd.MOST_STRANGERS


OUT_OF_FILES = """
import contextlib, logging, os, resource, game_net
logging.basicConfig()
with game_net.Server() as server:
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    files = []
    with contextlib.suppress(OSError):
        while True:
            files.append(os.dup(0))
    print(server.port)
    input()
    list(map(os.close, files))
    input()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open files to lower")
def test_running_out_of_files_is_logged_once_and_passes():
    with python("-c", OUT_OF_FILES) as server, contextlib.ExitStack() as stack:
        port = int(server.stdout.readline())
        silent_sockets(stack, port, 20)
        assert "raise the limit on open files" in server.stderr.readline()
        print(file=server.stdin, flush=True)
        with joined(f"127.0.0.1:{port}") as session:
            assert session.id == 1
        assert server.communicate("\n", PATIENCE_S)[1] == ""
