"""Prediction, interpolation and lag compensation on every link preset, on the fake clock."""

import dataclasses
import math
import statistics
from bisect import bisect_right
from collections import deque
from random import Random

from game_net import ClockSync, FixedStep, Interpolator, Pinger, Reconciler
from game_net.testing import PRESETS, Link
from game_net.testing.machines import Machine, Path, Universe
from game_net.testing.tcp import Pipe
from tests.benchmarks.report import percentile, table
from tests.games import SPEED, Field, Keys, Runner, started, wandering
from tests.links import arrivals_of

FRAME_MS = 16
MINUTE_MS = 60_000


def corrections(link, stalls=False):
    stepper, me = started(link=link, seed=1)
    me.input = wandering()
    for _ in range(30):
        if stalls:
            me.stall(1000)
        stepper.run(MINUTE_MS / 3)
    return me.replica.corrections


def frames_until_input_shows(link):
    stepper, me = started(link=link, settle_ms=4000)
    me.input, xs = Keys(dx=1), []
    me.on_frame = lambda: xs.append(me.scene.me.x)
    stepper.run(500)
    return 1 + xs.count(0)


def time_to_agree_ms(link):
    """From a push on the server to the frame whose prediction includes it."""
    (stepper, me), waits = started(link=link, settle_ms=4000), []
    for _ in range(200):
        runner, start_ms = stepper.game().players[me.id], stepper.now_ms
        runner.x += 25
        while me.replica._me._me.state.x != runner.x:
            stepper.run(1)
        waits.append(stepper.now_ms - start_ms)
        stepper.run(307)
    return statistics.median(waits)


def prediction_rows():
    for name, link in PRESETS.items():
        yield (
            name,
            frames_until_input_shows(link),
            corrections(link),
            corrections(dataclasses.replace(link, loss=0.05)),
            corrections(link, stalls=True),
            time_to_agree_ms(link),
            2 * (link.delay_ms + link.jitter_ms) + 1000 / Field.snapshot_hz,
        )


def interpolation_row(name, hz):
    gap_ms = 1000 / hz
    stamps = [n * gap_ms for n in range(600 * hz)]
    arrivals = arrivals_of(stamps, PRESETS[name], f"{name}{hz}")
    other, fed, ages, ours, mirror = Interpolator(), 0, [], [], []
    for now in range(5000, 10 * MINUTE_MS - 1000, FRAME_MS):
        for index in range(fed, fed := bisect_right(arrivals, now)):
            other.add(stamps[index], 0.0, arrivals[index])
        other.sample(now)
        recent = range(max(1, fed - 2 * hz), fed)  # Mirror averages over about 2 s
        gaps = [arrivals[i] - arrivals[i - 1] for i in recent]
        mean_gap = sum(gaps) / len(gaps)
        jitter = math.sqrt(sum((gap - mean_gap) ** 2 for gap in gaps) / len(gaps))
        latency = sum(arrivals[i] - stamps[i] for i in recent) / len(recent)
        ages.append(now - stamps[fed - 1])
        ours.append(other.delay_ms)
        mirror.append(latency + 2 * gap_ms + jitter)

    def starved(delays):
        share = sum(age > delay for age, delay in zip(ages, delays, strict=True)) / len(ages)
        return f"{share:.2%}"

    best, mean = percentile(ages, 99), statistics.mean(ours)
    fixed = [100] * len(ages)
    row = (mean, starved(ours), best, mean / best, starved(fixed))
    return name, hz, *row, statistics.mean(mirror), starved(mirror)


def share_within_a_step(link):
    """A server that steps on each input and echoes nothing. The truth is the inputs' own path."""
    universe, rng = Universe(), Random(1)
    here, there = Machine(universe, 500, 30), Machine(universe, 1.8e12)
    path = Path(universe, link, rng)
    up, down, sync = Pipe(path.up), Pipe(path.down), ClockSync(here.now)
    pinger, pace, next_keys = Pinger(sync, rng), FixedStep(), wandering()
    me, truth, served = Reconciler(Field.step, Runner(), sync), Runner(), Runner()
    inbox, close = deque(), []

    def answer(ping):
        server_ms = there.now()
        down.send(lambda: pinger.pong(ping, server_ms))

    def broadcast():
        report = dataclasses.replace(served), there.now()
        down.send(lambda: inbox.append(report))
        there.later(50, broadcast)

    def frame():
        if ping := pinger.poll():
            up.send(lambda: answer(ping))
        while inbox and sync.count:
            me.reconcile(*inbox.popleft())
        keys = next_keys()
        for _ in range(pace.steps(here.now())):
            me.predict(keys, here.now())
            Field.step(truth, keys, 1 / 60)
            up.send(lambda: Field.step(served, keys, 1 / 60))
        drawn = me.smoothed(here.now())
        close.append(max(abs(drawn.x - truth.x), abs(drawn.y - truth.y)) <= SPEED / 60 + 1e-6)
        here.later(FRAME_MS, frame)

    broadcast(), frame()
    universe.run_until(5 * MINUTE_MS)
    return f"{sum(close) / len(close):.1%}"


def share_of_hits(link, rewind):
    """Each shot is aimed anywhere on the target as it was last drawn."""
    (stepper, shooter, target), rng = started(2, link=link, settle_ms=4000), Random(1)
    target.input, pause = wandering(), 0

    def aim():
        nonlocal pause
        if (pause := pause - 1) > 0:
            return Keys()
        pause, seen = rng.randint(5, 20), shooter.scene.players[target.id]
        off, angle = 14 * math.sqrt(rng.random()), rng.uniform(0, math.tau)
        point = seen.x + off * math.cos(angle), seen.y + off * math.sin(angle)
        return Keys(aim=point, rewind=rewind)

    shooter.input = aim
    stepper.run(5 * MINUTE_MS)
    return f"{statistics.mean(stepper.game().shots):.1%}"


def main():
    heads = ["Link", "Frames until input shows", "Corrections", "at 5% loss", "with 1 s stalls"]
    heads += ["ms to agree after a push", "Mean RTT + a snapshot, ms"]
    table("Prediction", heads, prediction_rows())

    heads = ["Link", "Hz", "Delay, ms", "Starved", "Best fixed, ms", "Ratio", "100 ms: starved"]
    heads += ["Mirror, ms", "Mirror: starved"]
    table("Interpolation", heads, (interpolation_row(n, hz) for n in PRESETS for hz in (20, 30)))

    links = {**PRESETS, "250 ms RTT, no loss": Link(115, 10)}
    heads = ["Link", "Within a step, with no ack", "Hits with rewind", "Hits without"]
    rows = (
        (name, share_within_a_step(link), share_of_hits(link, True), share_of_hits(link, False))
        for name, link in links.items()
    )
    table("Reconciling by the clock, and shooting", heads, rows)


if __name__ == "__main__":
    main()
