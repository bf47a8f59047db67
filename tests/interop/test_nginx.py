"""Real nginx, with docs/nginx.conf, in front of two `game-net serve` processes."""

import asyncio
import os
import shutil
import socket
import ssl
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random

import msgspec
import pytest
import trustme
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from game_net import Connected, Disconnected, Message, Session, SteadyClock, list_rooms
from game_net.client import sides
from game_net.client.stalls import StallWatch, Verdict
from tests.browsers import RUNTIME, chromium, needs_browser
from tests.interop.helpers import Player, Program, wait_until
from tests.waiting import PATIENCE_S

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
TOKEN = "open sesame"

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="reserves ports as only Linux allows"),
    pytest.mark.skipif(not NGINX, reason="nginx is not installed"),
]

MAIN_CONF = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body;
    fastcgi_temp_path fastcgi;
    proxy_temp_path proxy;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include game-net.conf;
}
"""


class Site:
    """nginx and its backends. What it starts ends with one of the two stacks."""

    def __init__(self, folder, stack, sessions, arguments=()):
        self._stack, self._sessions, self._arguments = stack, sessions, arguments
        port, *self.ports = (self._reserve_port() for _ in range(3))
        self.url = f"wss://127.0.0.1:{port}"
        self.backends = {port: self.start_backend(port) for port in self.ports}

        authority, pem = trustme.CA(), folder / "site.pem"
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(self.tls)

        conf = (ROOT / "docs" / "nginx.conf").read_text()
        for old, new in {
            "127.0.0.1:8001": f"127.0.0.1:{self.ports[0]}",
            "127.0.0.1:8002": f"127.0.0.1:{self.ports[1]}",
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/game-net/fullchain.pem": f'"{pem}"',
            "/etc/ssl/game-net/privkey.pem": f'"{pem}"',
            "/var/log/nginx/game-net.log": "access.log",
        }.items():
            assert conf.count(old) == 1
            conf = conf.replace(old, new)
        (folder / "game-net.conf").write_text(conf)
        (folder / "nginx.conf").write_text(MAIN_CONF)
        nginx = self.nginx = stack.enter_context(Program(NGINX, "-p", folder, "-c", "nginx.conf"))
        self.access_log = folder / "access.log"
        # nginx writes this file once it is listening.
        wait_until(lambda: (folder / "nginx.pid").exists() or nginx.process.poll() is not None)
        assert nginx.process.poll() is None, nginx.lines
        for backend in self.backends.values():
            backend.wait_for("Join at")

    def _reserve_port(self):
        """Bound but not listening: a server may use it, and nothing else gets it by chance."""
        holder = self._stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def start_backend(self, port):
        env = os.environ | {"GAME_NET_TOKEN": TOKEN, "PYTHONPATH": str(ROOT)}
        command = (
            sys.executable,
            "-m",
            "game_net",
            "serve",
            "tests.tables:Listed",
            "--port",
            str(port),
        )
        return self._stack.enter_context(Program(*command, *self._arguments, env=env))

    def server_behind(self, path):
        """The `server` of the Welcome at a path, sent as spelt: a Session would tidy it."""

        async def ask():
            async with connect(self.url + path, ssl=self.tls, proxy=None, open_timeout=None) as ws:
                await ws.send(msgspec.msgpack.encode([0, 1, "", TOKEN, None, None, 0, True]))
                return msgspec.msgpack.decode(await ws.recv())[4]

        # The threaded client of websockets now and then hangs in its handshake over TLS.
        return asyncio.run(asyncio.wait_for(ask(), PATIENCE_S))

    def a_room_on_each_backend(self):
        rooms = {}
        for room in (f"room-{n:02}" for n in range(100)):
            rooms.setdefault(self.server_behind(f"/{room}"), room)
            if len(rooms) == len(self.backends):
                return list(rooms.values())
        pytest.fail("every room went to the same backend")

    def ports_that_saw(self, room):
        return [port for port, it in self.backends.items() if repr(room) in "".join(it.lines)]

    def join(self, path):
        session = Session(self.url + path, SteadyClock(), token=TOKEN, ssl=self.tls)
        self._sessions.enter_context(session).wait_synced(PATIENCE_S)
        return Player(session)

    def pair_in(self, room):
        return self.join(f"/{room}"), self.join(f"/{room}?second")


@pytest.fixture
def site(tmp_path):
    # Sessions close first, or each would wait for acks from a server that has gone.
    with ExitStack() as stack, ExitStack() as sessions:
        yield Site(tmp_path, stack, sessions)


def assert_they_meet(pair, greeting):
    wait_until(
        lambda: all(p.session.connected and len(p.session.players) == 2 for p in pair), *pair
    )
    for player in pair:
        player.session.send(greeting)
    wait_until(lambda: all(greeting in [m.data for m in p.got(Message)] for p in pair), *pair)


def assert_their_clocks_agree(pair):
    first, second = pair
    before, early_bound = first.read_clock()
    now, bound = second.read_clock()
    after, late_bound = first.read_clock()
    assert max(early_bound, bound, late_bound) < PATIENCE_S * 1000
    assert before - early_bound - bound <= now <= after + late_bound + bound


def test_clients_of_one_room_meet_and_sync_over_tls(site):
    for room in site.a_room_on_each_backend():
        pair = site.pair_in(room)
        assert_they_meet(pair, "hello")
        assert_their_clocks_agree(pair)


def test_every_spelling_of_a_room_reaches_the_same_backend(site):
    for n in range(8):
        spellings = [
            f"/caf%C3%A9/{n}",
            f"/caf%c3%a9/{n}",
            f"/%63af%C3%A9%2F{n}",
            f"/caf%C3%A9/{n}?v=2",
        ]
        assert len(set(map(site.server_behind, spellings))) == 1


def test_a_killed_backends_rooms_wait_for_it_while_the_others_carry_on(site):
    unlucky_room, lucky_room = site.a_room_on_each_backend()
    unlucky, lucky = site.pair_in(unlucky_room), site.pair_in(lucky_room)
    everyone = (*unlucky, *lucky)
    assert_they_meet(unlucky, "before")
    assert_they_meet(lucky, "before")
    (port,) = wait_until(lambda: site.ports_that_saw(unlucky_room))

    site.backends[port].process.kill()
    site.backends[port].process.wait(PATIENCE_S)

    # More than once, since nginx by default gives up on a backend after its first failure.
    for _ in range(3):
        with pytest.raises(InvalidStatus, match="502"):
            site.server_behind(f"/{unlucky_room}")
    wait_until(lambda: all("HTTP 502" in (p.session.problem or "") for p in unlucky), *everyone)
    assert_they_meet(lucky, "during")
    assert " 502 " in site.access_log.read_text()
    assert "second" not in site.access_log.read_text() + "".join(site.nginx.lines)  # a query
    assert site.ports_that_saw(unlucky_room) == [port]
    assert all(len(player.got(Connected)) == 1 for player in unlucky)

    site.backends[port] = site.start_backend(port)
    wait_until(lambda: all(len(player.got(Connected)) == 2 for player in unlucky), *everyone)
    assert_they_meet(unlucky, "after")
    assert_their_clocks_agree(unlucky)
    assert_they_meet(lucky, "after")
    assert wait_until(lambda: site.ports_that_saw(unlucky_room)) == [port]
    assert not any(player.got(Disconnected) for player in lucky)


def test_the_list_of_rooms_has_those_of_every_backend_that_is_up(site):
    def listed():
        return {room.name: room.players for room in list_rooms(site.url, token=TOKEN, ssl=site.tls)}

    rooms = site.a_room_on_each_backend()
    for room in rooms:
        site.pair_in(room)
    assert listed() == dict.fromkeys(rooms, 2)
    [port] = wait_until(lambda: site.ports_that_saw(rooms[0]))
    site.backends[port].process.kill()
    site.backends[port].process.wait()
    assert listed() == {rooms[1]: 2}


def test_200_cuts_singly_and_together_through_tls_lose_repeat_and_reorder_nothing(
    site, monkeypatch
):
    """Loopback loses nothing, so sides are forced open. Each must reach its room's own backend."""
    monkeypatch.setattr(
        StallWatch, "verdict", property(lambda _: Verdict.THEY_HELP, lambda *_: None), False
    )
    monkeypatch.setattr(sides, "APART_MS", 0)
    monkeypatch.setattr(sides, "FIRST_RETRY_MS", 0)
    rooms, rng, sent = site.a_room_on_each_backend(), Random(1), 0
    players = [player for room in [*rooms, "a", "b", "c"] for player in site.pair_in(room)]
    wait_until(lambda: all(p.session.connections == 5 for p in players), *players)

    def cut(driver, count):
        for wire in rng.sample(list(driver._wires), min(count, len(driver._wires))):
            wire.abort()

    for _ in range(200):
        for player in players:
            player.session.send(sent)
        sent += 1
        busy = wait_until(lambda: [p for p in players if p.session.connections > 1], *players)
        driver = rng.choice(busy).session._sockets
        driver.later(0, partial(cut, driver, rng.choice([1, 1, 2, 4])))
        time.sleep(0.01)
    wait_until(lambda: all(len(p.got(Message)) >= sent for p in players), *players)
    for player in players:
        assert [message.data for message in player.got(Message)] == list(range(sent))
    assert sum(len(player.got(Disconnected)) for player in players) > 20


@needs_browser
def test_a_browser_gets_the_page_and_plays_through_tls(tmp_path):
    (script := tmp_path / "greet.py").write_text(
        "import sys, time, game_net\n"
        "session = game_net.Session(sys.argv[1], game_net.SteadyClock())\n"
        "session.send('hello')\n"
        "time.sleep(60)"
    )
    with ExitStack() as stack, ExitStack() as sessions:
        site = Site(tmp_path, stack, sessions, ("--web", script, "--runtime", RUNTIME))
        friend = site.join("/friday")
        with chromium() as browser:
            link = f"{site.url.replace('wss', 'https')}/?room=friday#token={TOKEN}"
            browser.new_page(ignore_https_errors=True).goto(link)
            assert wait_until(lambda: friend.got(Message), friend)[0].data == "hello"
    assert "sesame" not in site.access_log.read_text()
