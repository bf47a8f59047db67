"""A session in Chromium: its clock, a frame's cost, and the rate of `Clock.tick`.

It needs $GAME_NET_RUNTIME to have pygame. The clock is compared with that of a second session,
which reaches the same server directly. No debugger is attached: it would be told of every message.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from game_net import Message, Server, Session, Site, SteadyClock
from game_net.testing import LagProxy
from tests.benchmarks.herd import herd
from tests.benchmarks.report import percentile, table
from tests.browsers import CHROMIUM, FLAGS, RUNTIME
from tests.waiting import free_port

PLAYER = """
import sys, time, pygame
from herd import Steer, herd
from game_net import Session

direct, lagged, fps = sys.argv[1], sys.argv[2], int(sys.argv[3])
screen, frames, rows = pygame.display.set_mode((640, 480)), pygame.time.Clock(), []
game = herd(0, step_hz=60)
with Session(lagged, game=game) as session, Session(direct, clock_only=True) as truth:
    began_s = time.perf_counter()
    while (before_s := time.perf_counter()) < began_s + 35:
        session.update()
        scene = session.play(Steer(1))
        cost_ms = (time.perf_counter() - before_s) * 1000
        truth.update()
        if before_s > began_s + 5:
            rows.append((cost_ms, abs(session.server_now() - truth.server_now())))
        screen.fill("black")
        for beast in list(scene.world.values())[:32]:
            pygame.draw.circle(screen, "white", (beast.x / 4, beast.y / 4), 5)
        pygame.display.flip()
        frames.tick(fps)
    session.send(rows)
"""


@contextlib.contextmanager
def showing(link, profile):
    flags = [*FLAGS, "--headless", "--disable-background-networking", f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    with subprocess.Popen([CHROMIUM, *flags, link], stderr=subprocess.DEVNULL) as browser:
        try:
            yield
        finally:
            browser.terminate()


def row(folder, entities, fps):
    shutil.copy(Path(__file__).with_name("herd.py"), folder)
    (folder / "main.py").write_text(PLAYER)
    game, port, reports = herd(entities - 1, step_hz=60), free_port(), []
    with LagProxy(f"127.0.0.1:{port}", "cable") as proxy:
        site = Site(folder / "main.py", runtime=RUNTIME, arguments=[proxy.url, str(fps)])
        with (
            Server(port=port, game=game, web=site, origins="*") as server,
            Session(server.url, SteadyClock()) as listener,
            showing(server.link(), folder / f"profile {port}"),
        ):
            for _ in range(90):
                time.sleep(1)
                if reports := [event for event in listener.update() if isinstance(event, Message)]:
                    break
    costs, errors = zip(*reports[0].data, strict=True)
    frame_ms = percentile(costs, 50), sum(costs) / len(costs), percentile(costs, 99)
    return entities, fps, len(costs) / 30, *frame_ms, percentile(errors, 95)


def main():
    heads = ["Entities", "`tick`", "Frames a second", "Frame, ms", "Mean", "p99", "Clock (p95), ms"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sizes = [(32, 60), (32, 100), (1000, 60)]
        table("In Chromium", heads, (row(Path(folder), *size) for size in sizes))
