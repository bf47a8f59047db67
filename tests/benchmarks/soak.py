"""Ten minutes of 100 clients joining, leaving, stalling and sending rubbish. Linux only."""

import contextlib
import logging
import os
import socket
import sys
import time
from pathlib import Path
from random import Random

from websockets import WebSocketException
from websockets.sync.client import connect

from game_net import Session, SessionError, SteadyClock
from game_net.state.msgpack import encode
from tests.benchmarks.herd import Steer, herd
from tests.benchmarks.report import table
from tests.waiting import python

CLIENTS, ROOMS, GRACE_S = 100, 12, 32
GAME = herd(16)


def footprint(pid):
    """Resident MB, threads and open files."""
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text().split()[1])
    counts = (len(list((process / name).iterdir())) for name in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, *counts


def send_rubbish(port, rng):
    with contextlib.suppress(OSError, WebSocketException):
        if rng.random() < 0.3:
            with socket.create_connection(("127.0.0.1", port)) as raw:
                raw.sendall(rng.randbytes(200))
            return
        with connect(f"ws://127.0.0.1:{port}/{rng.randrange(ROOMS)}", proxy=None) as stranger:
            stranger.send(encode([0, 1]))
            stranger.send(rng.randbytes(rng.choice([1, 30, 300_000])))
            if rng.random() < 0.5:
                stranger.close_socket()


def cut(session):
    sockets = session._sockets
    sockets.later(0, lambda: [wire.abort() for wire in list(sockets._wires)])


def rows(server, seconds):
    port, rng, start_s = int(server.stdout.readline()), Random(1), time.monotonic()

    def join():
        return Session(f"127.0.0.1:{port}/{rng.randrange(ROOMS)}", SteadyClock(), game=GAME)

    def row(label):
        return label, *footprint(server.pid), *footprint(os.getpid()), sys.getallocatedblocks()

    yield row("before")
    sessions, stalled_until_s, minute = [join() for _ in range(CLIENTS)], [0] * CLIENTS, 1
    while (now_s := time.monotonic() - start_s) < seconds:
        for number, session in enumerate(sessions):
            if now_s >= stalled_until_s[number]:
                session.update()
                session.play(Steer(rng.uniform(-1, 1), 1))
                with contextlib.suppress(SessionError):
                    rng.random() < 0.1 and session.send(rng.randbytes(200), latest="news")
        number, luck = rng.randrange(CLIENTS), rng.random()
        if luck < 0.15:
            sessions[number].close()
            sessions[number] = join()
        elif luck < 0.25:
            stalled_until_s[number] = now_s + rng.uniform(1, 20)
        elif luck < 0.4:
            cut(sessions[number])
        elif luck < 0.6:
            send_rubbish(port, rng)
        if now_s >= 60 * minute:
            yield row(f"{minute} min, {sum(s.connected for s in sessions)} connected")
            minute += 1
        time.sleep(0.05)
    yield row("at the end")
    for session in sessions:
        session.close()
    time.sleep(GRACE_S)
    yield row("after all have left")


def main(seconds=600):
    logging.disable(logging.WARNING)
    logging.getLogger("websockets").setLevel(logging.CRITICAL)  # the strangers' own complaints
    with python("-m", "tests.benchmarks.servers", "game_net", 16) as server:
        heads = ["When", "Server MB", "threads", "files", "Clients MB", "threads", "files"]
        heads += ["Python's blocks"]
        table("Soak", heads, rows(server, seconds))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
