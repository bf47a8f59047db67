"""`Session` on real sockets."""

import contextlib
import http.server
import socket
import socketserver
import threading
import time
from random import Random

import pygame
import pytest
from websockets import ConnectionClosed
from websockets.sync.server import serve

from game_net import (
    Connected,
    Disconnected,
    Joined,
    Left,
    LocalClock,
    Message,
    Server,
    Session,
    SessionError,
    SteadyClock,
    Synced,
)
from game_net.state.msgpack import encode
from game_net.testing import LagProxy, Link
from tests.games import Field, Keys, of_type
from tests.waiting import PATIENCE_S, free_port, next_event, until


def failure_of(url, timeout_s=PATIENCE_S, **options):
    with Session(url, SteadyClock(), **options) as session, pytest.raises(SessionError) as error:
        session.wait_synced(timeout_s)
    assert "\n" not in str(error.value)
    return str(error.value)


@contextlib.contextmanager
def running(server):
    with server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"
        server.shutdown()
        thread.join()


def impostor(*replies, subprotocols=("game-net",), visits=None):
    def handle(connection):
        with contextlib.suppress(ConnectionClosed):
            connection.recv()
            (visits if visits is not None else []).append(time.monotonic())
            for reply in replies:
                connection.send(reply)

    return running(serve(handle, "127.0.0.1", 0, subprotocols=subprotocols))


def test_two_sessions_sync_meet_talk_and_leave_no_thread_behind():
    threads = set(threading.enumerate())
    with Server() as server, Session(server.url, name="Ann") as a:
        a.wait_synced(PATIENCE_S)
        assert (type(a.clock), a.id, a.players, a.host) == (LocalClock, 1, [1], 1)
        assert a.update() == [Connected(1, False), Synced()]
        before, estimate, after = server.now(), a.sync.server_time(a.clock.now()), server.now()
        assert before - a.sync.error_bound_ms <= estimate <= after + a.sync.error_bound_ms

        with Session(f"localhost:{server.port}/", name="Bob\n\0") as b:
            b.send({"at": pygame.Vector2(1, 2)})  # and close at once
        assert next_event(a, Joined) == Joined(2, "Bob")
        assert next_event(a, Message).data == {"at": pygame.Vector2(1, 2)}
        assert next_event(a, Left) == Left(2, "left")
    assert set(threading.enumerate()) <= threads


def test_a_game_is_played_over_real_sockets():
    with Server(game=Field) as server, Session(server.url, game=Field) as session:
        until(lambda: (session.update(), session.play(Keys(dx=1)), session.replica.confirmed)[2])
        until(
            lambda: (session.update(), session.play(Keys(1)), session.replica.confirmed.x)[2] > 20
        )
        assert session.play(Keys()).me.x >= session.replica.confirmed.x


def test_it_waits_for_a_server_that_starts_late():
    port = free_port()
    with Session(f"127.0.0.1:{port}") as session:
        reason = next_event(session, Disconnected).reason
        assert "refused the connection" in reason and "the host is running" in reason
        with pytest.raises(SessionError, match="refused the connection"):
            session.wait_synced(0)
        with Server(port=port):
            session.wait_synced(PATIENCE_S)


def test_an_unknown_host_is_named(monkeypatch):
    def not_found(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", not_found)
    assert "ws://nowhere.invalid:8765 names an unknown host" in failure_of("nowhere.invalid")


class Greeter(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"SSH-2.0-OpenSSH\r\n")
        self.request.recv(4096)


@pytest.mark.parametrize(
    "other",
    [
        lambda: impostor("echo", subprotocols=None),
        lambda: running(
            http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
        ),
        lambda: running(socketserver.TCPServer(("127.0.0.1", 0), Greeter)),
    ],
    ids=["websocket", "http", "ssh"],
)
def test_a_server_that_is_not_ours_is_named(other):
    with other() as url:
        assert "is not a game-net server" in failure_of(url)


def test_an_error_never_quotes_the_urls_query():
    with impostor(subprotocols=None) as url, socket.create_server(("127.0.0.1", 0)) as silent:
        refused = failure_of(f"{url}/room?key=hunter2")
        timed_out = failure_of(f"127.0.0.1:{silent.getsockname()[1]}/room?key=hunter2", 0)
    for reason in (refused, timed_out):
        assert "/room" in reason
        assert "hunter2" not in reason


def test_another_protocol_version_is_named():
    with impostor(encode([1, 7, "whatever", "comes next"])) as url:
        assert "server speaks protocol version 7 and the client version 1" in failure_of(url)


def test_another_game_is_named():
    class Other(Field):
        step = staticmethod(lambda runner, keys, dt: None)

    with Server(game=Field) as server:
        assert "the server runs Field/" in failure_of(server.url, game=Other)


def test_a_server_that_accepts_and_then_closes_is_not_hammered():
    visits = []
    with impostor(visits=visits) as url, Session(url):
        until(lambda: len(visits) >= 5)
    assert visits[4] - visits[0] > 0.7  # the least that four back-offs can add up to


def test_200_cuts_in_two_way_traffic_lose_repeat_and_reorder_nothing():
    rng, pairs = Random(1), 10
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server())
        proxies = [
            stack.enter_context(LagProxy(f"{server.url}/{n // 2}", Link(1, 2), seed=n))
            for n in range(2 * pairs)
        ]
        sessions = [stack.enter_context(Session(proxy.url, SteadyClock())) for proxy in proxies]
        until(lambda: all([(s.update(), len(s.players))[1] == 2 for s in sessions]))  # noqa: C419
        events, sent = {session: [] for session in sessions}, 0

        def pump():
            for session in sessions:
                events[session] += session.update()
            return [[m.data for m in of_type(Message, events[s])] for s in sessions]

        while sum(len(of_type(Disconnected, seen)) for seen in events.values()) < 200:
            for session in sessions:
                session.send(sent)
            sent += 1
            time.sleep(rng.uniform(0, 0.01))
            rng.choice(proxies).cut()
            pump()
        until(lambda: all(len(heard) >= sent for heard in pump()))
        assert pump() == [list(range(sent))] * len(sessions)
