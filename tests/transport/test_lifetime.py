"""Starting, sharing a process with a game, and stopping."""

import gc
import http.client
import os
import socket
import threading
import time
import weakref

import pytest

from game_net import Message, Server, Session, SteadyClock
from game_net.testing import LagProxy, Link
from game_net.transport import background
from tests.games import Field, Keys, of_type
from tests.server.test_server import joined
from tests.waiting import PATIENCE_S, free_port, game_net, next_event, run_python, until


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return socket.has_dualstack_ipv6()


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6")
def test_a_server_on_every_ipv6_address_takes_ipv4_too():
    with (
        Server("::", token="key") as server,
        joined(f"127.0.0.1:{server.port}", token="key"),
        joined(f"[::1]:{server.port}", token="key") as second,
    ):
        assert second.players == [1, 2]


def test_serve_takes_its_port_from_the_platform_and_answers_a_head_request():
    port = free_port()
    with game_net("serve", env=os.environ | {"PORT": str(port)}):
        page = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
        page.request("HEAD", "/health")
        assert page.getresponse().status == 200
        page.close()


def test_serve_exits_if_the_servers_thread_dies():
    program = (
        "import selectors, sys, game_net.cli\n"
        "select, calls = selectors.DefaultSelector.select, iter(range(8))\n"
        "selectors.DefaultSelector.select = lambda *a: (1 / (7 - next(calls, 0)), select(*a))[1]\n"
        "sys.exit(game_net.cli.main(['serve', '--port', '0']))"
    )
    code, _, errors = run_python("-c", program)
    assert code == 1
    assert "ZeroDivisionError" in errors


def test_a_host_who_quits_delivers_what_it_sent_down_a_narrow_link():
    server = Server().start()
    with LagProxy(server.url, Link(kb_per_s=1000)) as proxy, joined(proxy.url) as guest:
        with server, joined(server.url) as host:
            for number in range(10):
                host.send(bytes([number]) * 100_000)
        assert [message.data[0] for message in of_type(Message, guest.update())] == list(range(10))


def test_a_game_that_only_polls_sees_the_session_sync():
    with Server() as server, Session(server.url) as session:
        until(lambda: session.synced)
        assert (session.id, session.players, session.connected) == (1, [1], True)
        assert len(session.update()) == 2


@pytest.mark.parametrize("reachable", [True, False])
def test_a_closed_session_is_freed_without_the_garbage_collector(reachable):
    with Server(game=Field) as server:
        gc.disable()
        try:
            port = server.port if reachable else free_port()
            with Session(f"localhost:{port}", SteadyClock(), game=Field) as session:
                until(lambda: (session.update(), session.play(Keys()).me or session.problem)[1])  # noqa: F821
            parts = (session, session.sync, session.replica, session._connection)
            references = [weakref.ref(part) for part in parts]
            del session, parts
            assert [reference() for reference in references] == [None] * len(references)
        finally:
            gc.enable()


def test_a_player_who_has_left_is_freed_without_the_garbage_collector():
    with Server(game=Field) as server:
        gc.disable()
        try:
            with joined(server.url, game=Field):
                [(room, member)], [wire] = (
                    server._hub.rooms.members.values(),
                    server._doorway._wires,
                )
                references = [weakref.ref(part) for part in (room, member, wire, room.match.game)]
                del room, member, wire
            until(lambda: not any(reference() for reference in references))
        finally:
            gc.enable()


def test_a_game_that_starves_the_network_threads_gives_way_to_them_each_frame(monkeypatch):
    """As under `tick_busy_loop`. Here the threads are slow instead, and `update()` must wait."""
    monkeypatch.setattr(background, "STARVED_S", -1)
    monkeypatch.setattr(background, "TURN_S", PATIENCE_S)
    with Server() as server, joined(server.url) as session:
        for thread in (server._background, session._sockets._background):
            done, server._background._turn_ended_s = threading.Event(), -PATIENCE_S
            thread.call(lambda done=done: (time.sleep(0.05), done.set()))
            session.update()
            assert done.is_set()


def test_send_works_from_another_thread():
    with Server() as server, joined(server.url) as a, joined(server.url) as b:
        senders = [threading.Thread(target=lambda: list(map(a.send, range(200)))) for _ in range(3)]
        for sender in senders:
            sender.start()
        heard = [next_event(b, Message).data for _ in range(600)]
        assert sorted(heard) == sorted(list(range(200)) * 3)
