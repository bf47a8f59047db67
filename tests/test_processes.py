"""Servers and games as separate processes."""

import json
import signal
import time

import pytest

from game_net import Connected, Disconnected, Joined, Left, Message, Server, Session
from tests.waiting import PATIENCE_S, game_net, next_event, python

# `perf_counter` is one clock for every process of a machine, so each can work out the truth.
TRUTH = "import time\ndef truth(): return 7e9 + time.perf_counter() * 1000 * (1 + 150e-6)\n"

SERVER = f"""{TRUTH}
from game_net import Server
with Server(now=truth) as server:
    print(server.url)
    input()
"""

GAME = f"""{TRUTH}
import json, sys, pygame
from game_net import Message, Session
pygame.init()
pygame.display.set_mode((64, 64))
frames, misses, fired, told = pygame.time.Clock(), [], [], False
with Session(sys.argv[1]) as session:
    while not fired:
        for event in session.update():
            if isinstance(event, Message):
                due = event.data
                session.at(due, lambda late: fired.append(truth() - due))
        if session.host == session.id and len(session.players) == 2 and not told:
            due, told = session.server_now() + 1500, True
            session.send(due)
            session.at(due, lambda late: fired.append(truth() - due))
        if session.synced:
            bound = session.sync.error_bound_ms
            before = truth()
            estimate, after = session.sync.server_time(session.clock.now()), truth()
            bound = max(bound, session.sync.error_bound_ms)
            misses.append(max(before - estimate, estimate - after) - bound)
            worst = max(bound, abs(session.server_now() - estimate))
        frames.tick(60)
print(json.dumps([max(misses), fired, 2 * worst]))
"""

needs_sigstop = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="Windows has no SIGSTOP")


def test_two_pygame_clients_hold_the_truth_within_their_bounds_and_both_fire_a_timer():
    with python("-c", SERVER) as server:
        url = server.stdout.readline().strip()
        with python("-c", GAME, url) as a, python("-c", GAME, url) as b:
            for game in (a, b):
                output, errors = game.communicate(timeout=PATIENCE_S)
                assert (game.returncode, errors) == (0, "")
                worst_miss_ms, [late_ms], allowed_ms = json.loads(output)
                assert worst_miss_ms <= 0
                assert late_ms >= -allowed_ms


@pytest.mark.parametrize("ending", ["exit", "ctrl-c"])
def test_a_game_that_never_closes_its_session_still_leaves_cleanly(ending):
    program = (
        "import signal, sys, game_net\n"
        "own = game_net.Session(f'localhost:{game_net.Server().start().port}')\n"
        "session = game_net.Session(sys.argv[1]); session.wait_synced(30)\n"
        "try:\n"
        "    session.send('ready'); sys.argv[2] == 'exit' or signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt: pass"
    )
    with Server() as server, Session(server.url) as watcher:
        watcher.wait_synced(PATIENCE_S)
        with python("-W", "error::ResourceWarning", "-c", program, server.url, ending) as game:
            assert next_event(watcher, Message).data == "ready"
            assert (game.communicate(timeout=PATIENCE_S)[1], game.returncode) == ("", 0)
        assert next_event(watcher, Left).reason == "left"


@needs_sigstop
def test_a_stopped_server_and_a_stopped_client_both_resume():
    echo = (
        "import sys, time, game_net\n"
        "session = game_net.Session(sys.argv[1], game_net.SteadyClock())\n"
        "while not time.sleep(0.01):\n"
        "    [session.send(e.data) for e in session.update() if isinstance(e, game_net.Message)]"
    )
    with (
        game_net("serve", "--port", 0) as (server, url),
        Session(url) as session,
        python("-c", echo, url) as client,
    ):
        other = next_event(session, Joined).player
        client.send_signal(signal.SIGSTOP)
        session.send("to a stopped client")
        time.sleep(1.5)  # so that, by the end, the server has given up its connection
        server.send_signal(signal.SIGSTOP)
        assert "has not answered" in next_event(session, Disconnected).reason
        session.send("to a stopped server")
        server.send_signal(signal.SIGCONT)
        assert next_event(session, Connected).resumed
        client.send_signal(signal.SIGCONT)
        echoes = [next_event(session, Message) for _ in range(2)]
        assert [(echo.sender, echo.data) for echo in echoes] == [
            (other, "to a stopped client"),
            (other, "to a stopped server"),
        ]
