"""`Server` on real sockets: access, limits and strangers."""

import asyncio
import contextlib
import json
import logging
import math
import socket
import ssl
import urllib.request

import msgspec
import pytest
import trustme
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from game_net import Limits, Message, Server, Session, SteadyClock
from game_net.state.msgpack import encode
from game_net.testing import Link
from tests.client.test_session import failure_of
from tests.games import of_type, started
from tests.waiting import PATIENCE_S, next_event, until

HELLO = encode([0, 1])


@contextlib.contextmanager
def joined(url, **options):
    with Session(url, SteadyClock(), **options) as session:
        session.wait_synced(PATIENCE_S)
        yield session


def reason_for_closing(url, frames):
    with connect(url, proxy=None, max_queue=None) as stranger:
        with contextlib.suppress(ConnectionClosed):
            for frame in frames:
                stranger.send(frame)
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                stranger.recv(PATIENCE_S)
    return closed.value.rcvd.reason


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([encode([0, 2, {"new": "fields"}])], "client speaks protocol version 2"),
        ([encode([2, 1])], "must be a hello"),
        ([encode([0, 1, "x" * 65])], "length <= 64"),
        ([HELLO, HELLO], "a second hello"),
        ([HELLO, "text"], "binary, not text"),
        ([HELLO, b"\xc1"], "malformed"),
        ([HELLO, encode([2, "one"])], "Expected `int`"),
        ([HELLO, encode([5, "hi", math.nan])], "Expected `float`"),
        ([HELLO, encode([6, 1, "forged", 0])], "Invalid value 6"),
        ([HELLO, encode([3, 1, 0, 0])], "Invalid value 3"),
        ([HELLO, encode([4, 99])], "never sent"),
        ([HELLO, encode([9, 1, [], 0, 0])], "no game"),
        ([HELLO, b"\x92\x05" + b"\x91" * 33 + b"\0"], "nested more than 32"),
        ([HELLO, b"\x92\x05" + b"\x91" * 200_000 + b"\0"], "nested too deeply"),
        ([HELLO, encode([5, bytes(2_000_000)])], "exceeds limit"),
        ([HELLO, *(encode([5, bytes(9999), None, None, str(n)]) for n in range(60))], "reuse keys"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stranger_who_breaks_a_rule_is_closed_with_the_reason_and_alone(frames, reason):
    with Server() as server, joined(server.url) as a, joined(server.url) as b:
        assert reason in reason_for_closing(server.url, frames)
        a.send("still here")
        until(lambda: next_event(b, Message).data == "still here")


@pytest.mark.parametrize(
    ("flood", "reason"),
    [
        ([encode([2, 1])] * 11_000, "3,072 messages"),
        ([encode([5, bytes(200_000), None, 99])] * 30, "1.5 MiB a second"),
        ([encode([5, [[]] * 200_000, None, 99])] * 4, "100,000 lists and dicts a second"),
    ],
    ids=["messages", "bytes", "lists"],
)
def test_a_flood_is_closed_with_the_reason_and_alone(flood, reason):
    stepper, stranger, other = started(2, game=None)  # a rate needs the fake clock
    stranger._network.sockets[0].send(flood)
    stepper.run(500)
    assert (reason in other.events[-1].reason, other.players) == (True, [other.id])


def test_small_messages_at_60_hz_do_not_arrive_in_clumps(monkeypatch):
    monkeypatch.setattr(asyncio.base_events, "_set_nodelay", lambda _: None)  # as on Windows
    with Server() as server, joined(server.url) as session:  # the kernel holds none back
        for wire in server._doorway._wires | session._sockets._wires:
            end = wire._transport.get_extra_info("socket")
            assert end.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

    stepper, a, b = started(2, game=None, link=Link(10))  # and neither do we
    a.on_frame = lambda: a.send("tick")
    stepper.run(1000)
    transits = [message.arrived_ms - message.server_ms for message in of_type(Message, b.events)]
    assert (len(transits) > 55, max(transits)) == (True, pytest.approx(20, abs=0.5))


def test_a_message_may_come_in_fragments():
    with Server() as server, connect(server.url, proxy=None) as client:
        client.send([HELLO[:1], HELLO[1:]])
        assert msgspec.msgpack.decode(client.recv(PATIENCE_S))[:2] == [1, 1]


def test_saying_nothing_gets_a_close():
    with (
        Server(limits=Limits(hello_s=1)) as server,
        socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as mute,
    ):
        assert reason_for_closing(server.url, []) == "no hello within 1 s"
        assert mute.recv(1) == b""


@pytest.mark.parametrize(
    ("limits", "room", "reason"),
    [
        (Limits(players=1), "", "the room is full: its limit is 1 players"),
        (Limits(rooms=1), "/other", "its limit is 1 rooms"),
        (Limits(connections=1), "", "its limit is 1 connections"),
        (Limits(), "/%FF", "must be UTF-8"),
        (Limits(), "/" + "x" * 129, "at most 128 characters"),
    ],
)
def test_past_a_limit_the_newcomer_is_told_which(limits, room, reason):
    with Server(limits=limits) as server, joined(server.url) as first:
        with Session(server.url + room) as second:
            assert reason in until(lambda: second.problem)
        assert first.problem is None


def test_a_token_keeps_strangers_out_and_is_never_logged(caplog):
    caplog.set_level(logging.DEBUG)
    with Server(token="sésame") as server:
        for wrong in (None, "sesame"):
            assert "token is wrong or missing" in failure_of(server.url, token=wrong)
        with joined(server.url, token="sésame", name="%s\nforged line"):
            assert "'%s forged line'" in caplog.text
    assert "same" not in caplog.text


def test_the_authenticate_hook_decides_and_one_that_fails_refuses():
    def authenticate(token, name, room):
        return {"ann": ("key", "den")}[name] == (token, room)

    with Server(authenticate=authenticate) as server:
        with joined(f"{server.url}/den", name="ann", token="key") as session:
            assert session.id == 1
        for name in ("ann", "bob"):
            assert "did not accept" in failure_of(server.url, name=name, token="key")


def test_a_guessed_resume_token_gives_no_one_elses_place():
    with Server() as server, joined(server.url), connect(server.url, proxy=None) as thief:
        thief.send(encode([0, 1, "", None, None, "guess"]))
        welcome = msgspec.msgpack.decode(thief.recv(PATIENCE_S))
        assert (welcome[5], welcome[8]) == (2, False)


def test_a_browser_is_refused_unless_its_origin_is_allowed():
    with Server(origins=["https://Good.example/"]) as server:
        with connect(server.url, origin="https://good.example", proxy=None) as page:
            assert page.response.status_code == 101
        with pytest.raises(InvalidStatus, match="403"):
            connect(server.url, origin="https://evil.example", proxy=None).__enter__()


def test_tls_works_and_certificates_are_verified_by_default():
    authority = trustme.CA()
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    with Server(ssl=serving) as server:
        with joined(server.url, ssl=trusting) as session:
            assert session.url.startswith("wss://")
        assert "untrusted certificate" in failure_of(server.url)
        with Session(server.url.replace("wss", "ws")) as plain:
            assert "wss://" in until(lambda: plain.problem)
    with Server() as server, Session(server.url.replace("ws", "wss")) as secure:
        assert "ws://" in until(lambda: secure.problem)


def test_the_health_page_counts_rooms_and_players():
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Server() as server, joined(f"{server.url}/health"):
        page = json.load(direct.open(f"http://127.0.0.1:{server.port}/health"))
    assert page == {"status": "ok", "protocol": 1, "rooms": 1, "players": 1}


def test_someone_who_wants_only_the_time_is_not_a_player():
    with Server() as server, joined(server.url, clock_only=True), joined(server.url) as player:
        assert (player.players, player.host) == ([1], 1)


def test_a_server_open_to_the_network_gives_an_address_that_others_can_use(monkeypatch):
    monkeypatch.setattr("game_net.hosting.address_on_network", lambda: "192.0.2.7")
    assert [Server(host, 9).url for host in ("0.0.0.0", "[::1]")] == [
        "ws://192.0.2.7:9",
        "ws://[::1]:9",
    ]


def test_a_port_in_use_is_one_line():
    with Server() as server, pytest.raises(OSError, match=r"^cannot listen .* already in use\. \w"):
        Server(port=server.port).start()


def test_it_can_be_awaited_in_an_asyncio_program():
    def offset_seen(url):
        with joined(url) as session:
            return session.server_now()

    async def main():
        clock = SteadyClock(5e9)
        async with Server(now=clock.now) as server:
            return await asyncio.to_thread(offset_seen, server.url)

    assert asyncio.run(main()) == pytest.approx(5e9, abs=1000 * PATIENCE_S)
