"""Games whose players touch: what scripted players see on the stepper, and what it costs."""

import math
import time
from itertools import groupby, pairwise

from game_net.testing import machines
from tests.benchmarks.report import percentile, table
from tests.touching import (
    MALLET,
    PUCK,
    SWING_TICKS,
    Crowd,
    CrowdAsGame,
    Fight,
    Hockey,
    brawl,
    chase_the_puck,
    record,
    start,
    wander,
)

SEEDS, SECONDS = range(4), 60
LINKS = ("cable", "wifi", "mobile")


def screens(game, link, decide):
    """What each player saw, in each of several matches."""
    for seed in SEEDS:
        stepper, clients = start(game, link, decide=decide, seed=seed)
        recordings = [record(client) for client in clients]
        stepper.run(SECONDS * 1000)
        yield from recordings


def apart(one, other):
    return math.dist((one.x, one.y), (other.x, other.y))


def hockey(link, delay):
    game = type("Hockey", (Hockey,), {"input_delay": delay})
    touches, jumps, seconds = [], 0, 0
    for scenes in screens(game, link, chase_the_puck):
        gaps = [apart(scene.me, scene.world["puck"]) for scene in scenes]
        runs = groupby(gaps, lambda gap: gap < MALLET + PUCK * 1.5)
        touches += [min(run) for is_touching, run in runs if is_touching]
        jumps += sum(apart(a.world["puck"], b.world["puck"]) > MALLET for a, b in pairwise(scenes))
        seconds += SECONDS
    inside = 100 * sum(gap < MALLET for gap in touches) / len(touches)
    return link, delay, len(touches), inside, f"{jumps / seconds:.3f}"


def fight(link):
    swapped = frames = hits = flinches = 0
    for scenes in screens(Fight, link, brawl):
        frames += len(scenes)
        swapped += sum(left.x >= right.x for left, right in (s.players.values() for s in scenes))
        for before, now in pairwise(scenes):
            if now.me.swing == SWING_TICKS > before.me.swing:
                hits += 1
                flinches += all(one.flinch for one in now.players.values() if one is not now.me)
    return link, frames, swapped, hits, flinches


def timed(function, costs):
    def run(*arguments):
        started = time.perf_counter()
        result = function(*arguments)
        costs[-1] += (time.perf_counter() - started) * 1000
        return result

    return run


def crowd(game):
    in_steps, in_frames, sizes = [0.0], [0.0], []
    if game is Crowd:
        game = type("Crowd", (Crowd,), {"step": timed(Crowd.step, in_steps)})
    stepper, clients = start(game, "mobile", 4, wander)

    def own_steps_apart(function):
        def run(*arguments):
            before = in_steps[-1]
            result = timed(function, in_frames)(*arguments)
            in_frames[-1] -= in_steps[-1] - before
            return result

        return run

    me, send = clients[0], machines.Socket.send
    me.update, me.play = own_steps_apart(me.update), own_steps_apart(me.play)
    me.on_frame = lambda: in_frames.append(0.0)

    def counted(socket, payloads):
        sizes.extend(map(len, payloads))
        send(socket, payloads)

    machines.Socket.send = counted
    stepper.run(SECONDS * 1000)
    machines.Socket.send = send
    mean = sum(in_frames) / len(in_frames)
    kind = "`Game`" if game is CrowdAsGame else "`RollbackGame`"
    return kind, mean, percentile(in_frames, 99), sum(sizes) / 4000 / SECONDS


def main():
    table(
        "Air hockey",
        [
            "Link",
            "`input_delay`",
            "Touches",
            "Puck inside own mallet, %",
            "Jumps over 27 px a second",
        ],
        (hockey(link, delay) for link in LINKS for delay in (0, 2)),
    )
    table(
        "A fighter",
        ["Link", "Frames", "On swapped sides", "Own hits", "Foe flinched in that frame"],
        map(fight, LINKS),
    )
    table(
        "4 players and 50 moving entities, on `mobile`",
        ["As a", "Frame beyond the game's steps, ms", "p99", "kB/s a player, both ways"],
        map(crowd, (Crowd, CrowdAsGame)),
    )
