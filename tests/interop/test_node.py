"""The Node programs in docs/examples/node, which follow docs/protocol.md, work with ours."""

import shutil
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from game_net import Disconnected, Joined, Left, Message, Server, Session, SteadyClock
from tests.interop.helpers import Player, Program, wait_until
from tests.waiting import PATIENCE_S

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "node"
NODE = shutil.which("node")
INSTALLED = all((EXAMPLE / "node_modules" / name).is_dir() for name in ("ws", "@msgpack/msgpack"))

pytestmark = [
    pytest.mark.skipif(not NODE, reason="Node is not installed"),
    pytest.mark.skipif(
        not INSTALLED, reason="run `npm install --no-package-lock` in docs/examples/node"
    ),
]

# Together well over the 256 KiB that may be unacknowledged, so they arrive only if acks work.
BULK = [f"{n} {'x' * 8000}" for n in range(80)]

# Node's clock is Unix time at its start plus the steady time since, so it is decades from a
# Session's. This prints how far it is from the system's steady clock, which Python reads too.
REPORT_OFFSET = """data:text/javascript,
    const steady = () => Number(process.hrtime.bigint()) / 1e6;
    const now = () => performance.timeOrigin + performance.now();
    const read = () => { const a = steady(), t = now(), b = steady(); return [t - b, t - a] };
    const reads = Array.from({ length: 20 }, read);
    console.log("offset", Math.max(...reads.map(r => r[0])), Math.min(...reads.map(r => r[1])));
"""
ROUNDING_MS = 0.01


def steady_ms():
    return time.perf_counter() * 1000


@contextmanager
def joined(url, name=""):
    with Session(url, SteadyClock(), name=name) as session:
        session.wait_synced(PATIENCE_S)
        yield Player(session)


def data_of(player):
    return [message.data for message in player.got(Message)]


@pytest.fixture
def node_server():
    with Program(NODE, "--import", REPORT_OFFSET, EXAMPLE / "server.js", "0") as server:
        server.url = server.wait_for("ws://")
        yield server


@pytest.fixture
def chat():
    """Our server with a clock far from Node's, a Session, and the Node client in its room."""
    with ExitStack() as stack:
        server = stack.enter_context(Server(now=lambda: steady_ms() + 5e11))
        url = f"{server.url.rstrip('/')}/lobby"
        ada = stack.enter_context(joined(url, "Ada"))
        node = stack.enter_context(Program(NODE, EXAMPLE / "chat.js", url, "Nod"))
        node.wait_for("here: Ada, Nod", ada)
        yield server, ada, node


@pytest.mark.skipif(sys.platform != "linux", reason="needs Node and Python to share a steady clock")
def test_a_session_syncs_to_the_node_server_within_its_error_bound(node_server):
    low, high = map(float, node_server.wait_for("offset").split()[1:])
    assert low > 1e12
    with joined(node_server.url) as player:
        before = steady_ms()
        estimate, bound = player.read_clock()
        after = steady_ms()
        assert player.session.server_now() == pytest.approx(estimate, abs=PATIENCE_S * 1000)
    bound += ROUNDING_MS
    assert bound < PATIENCE_S * 1000
    assert before + low - bound <= estimate <= after + high + bound


def test_two_sessions_exchange_messages_through_the_node_server(node_server):
    url = f"{node_server.url}/lobby"
    with joined(url, "Ada") as ada:
        with joined(url, "Bob") as bob:
            sent = [{"at": (1, 2.5), "raw": b"\x00\xff", "é": [None, True]}, *BULK]
            for data in sent:
                ada.session.send(data)
                bob.session.send(data)
            wait_until(lambda: len(data_of(ada)) == len(data_of(bob)) == len(sent), ada, bob)
            assert data_of(ada) == data_of(bob) == sent
            assert {message.sender for message in bob.got(Message)} == {1}
        wait_until(lambda: ada.got(Left), ada)
        assert ada.got(Joined)
        assert not ada.got(Disconnected)


def test_the_node_server_gives_a_latest_message_to_a_later_player(node_server):
    url = f"{node_server.url}/lobby"
    with joined(url) as ada:
        ada.session.send("red", latest="colour")
        ada.update()
        with joined(url) as bob:
            assert wait_until(lambda: data_of(bob), ada, bob) == ["red"]


def test_the_node_client_syncs_to_our_server_within_its_error_bound(chat):
    server, ada, node = chat
    before = server.now()
    node.type("/time")
    estimate, _, bound, _ = node.wait_for("±", ada).split()
    after = server.now()
    bound = float(bound) + ROUNDING_MS
    assert bound < PATIENCE_S * 1000
    assert before - bound <= float(estimate) <= after + bound


def test_the_node_client_exchanges_messages_with_a_session(chat):
    _, ada, node = chat
    for text in BULK:
        ada.session.send(text)
        node.type(text)
    node.wait_for(BULK[-1], ada)
    wait_until(lambda: len(data_of(ada)) == len(BULK), ada)
    assert data_of(ada) == BULK
    assert node.lines[1:] == [f'Ada: "{text}"' for text in BULK]

    node.process.stdin.close()
    wait_until(lambda: ada.got(Left), ada)
    assert node.process.wait(PATIENCE_S) == 0
