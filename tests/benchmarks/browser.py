"""A session in Chromium: its clock, a frame's cost, and the rate of `Clock.tick`.

It needs $GAME_NET_RUNTIME to have pygame. The clock is compared with that of a second session,
which reaches the same server directly.
"""

import json
import runpy
import tempfile
from pathlib import Path

from game_net import Server, Site
from game_net.testing import LagProxy
from tests.benchmarks.report import percentile, table
from tests.browsers import RUNTIME, chromium
from tests.waiting import free_port

RULES = """
import math
from dataclasses import dataclass
from game_net import Axis, Game

@dataclass
class Bird:
    x: float = 0.0
    y: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    hp: int = 100
    kind: str = "gull"

@dataclass
class Keys:
    dx: Axis = 0

class Flock(Game):
    Input, states = Keys, (Bird,)

    def join(self, player):
        return Bird()

    @staticmethod
    def step(me, keys, dt):
        me.x += keys.dx * 200 * dt

    def update(self, dt):
        for key in range(self.options["birds"]):
            bird = self.world.setdefault(key, Bird())
            bird.vx, bird.vy = 99 * math.sin(key + self.tick * dt), 99 * math.cos(self.tick * dt)
            bird.x, bird.y = bird.x + bird.vx * dt, bird.y + bird.vy * dt
"""
PLAYER = """
import json, sys, time, pygame
from flock import Flock, Keys
from game_net import Session

direct, lagged, fps = sys.argv[1], sys.argv[2], int(sys.argv[3])
screen, frames, rows = pygame.display.set_mode((640, 480)), pygame.time.Clock(), []
with Session(lagged, game=Flock) as session, Session(direct, clock_only=True) as truth:
    began_s = time.perf_counter()
    while (before_s := time.perf_counter()) < began_s + 35:
        session.update()
        scene = session.play(Keys(1))
        cost_ms = (time.perf_counter() - before_s) * 1000
        truth.update()
        if before_s > began_s + 5:
            rows.append((cost_ms, abs(session.server_now() - truth.server_now())))
        screen.fill("black")
        for bird in list(scene.world.values())[:32]:
            pygame.draw.circle(screen, "white", (bird.x + 320, bird.y + 240), 5)
        pygame.display.flip()
        frames.tick(fps)
print(json.dumps(rows))
"""


def row(browser, folder, birds, fps):
    (folder / "flock.py").write_text(RULES)
    (folder / "main.py").write_text(PLAYER)
    game = runpy.run_path(folder / "flock.py")["Flock"]
    with (
        LagProxy(f"127.0.0.1:{(port := free_port())}", "cable") as proxy,
        browser.new_page() as page,
    ):
        site = Site(folder / "main.py", runtime=RUNTIME, arguments=[proxy.url, str(fps)])
        with (
            Server(port=port, game=game, web=site, origins="*", options={"birds": birds}) as server,
            page.expect_console_message(
                lambda it: it.text.startswith("[["), timeout=90_000
            ) as said,
        ):
            page.goto(server.link())
    costs, errors = zip(*json.loads(said.value.text), strict=True)
    frame_ms = percentile(costs, 50), sum(costs) / len(costs), percentile(costs, 99)
    return birds, fps, len(costs) / 30, *frame_ms, percentile(errors, 95)


def main():
    heads = ["Entities", "`tick`", "Frames a second", "Frame, ms", "Mean", "p99", "Clock (p95), ms"]
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        sizes = [(32, 60), (32, 30), (32, 100), (1000, 60)]
        table("In Chromium", heads, (row(browser, Path(folder), *size) for size in sizes))
