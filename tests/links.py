"""A modelled link, without a session on it."""

from random import Random

from game_net.testing.machines import Path, Universe
from game_net.testing.tcp import Pipe


def arrivals_of(stamps, link, seed=1, size=0):
    """When messages that are sent at these times arrive, over one TCP connection."""
    universe, arrivals = Universe(), []
    pipe = Pipe(Path(universe, link, Random(seed)).down)
    for stamp in stamps:
        universe.run_until(stamp)
        pipe.send(lambda: arrivals.append(universe.now_ms), size)
    universe.run_until(universe.now_ms + 1e6)
    return arrivals
