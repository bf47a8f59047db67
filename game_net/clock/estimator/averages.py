"""The offset from all packets, for links whose jitter is a bell with no floor to find."""

import math

from game_net.clock.estimator.curve import Curve, Regression
from game_net.clock.estimator.history import FEW_CELLS, RESOLUTION_MS, History

CHANCE_MISMATCH = 6.0  # in variances: equal spreads seem to differ by more one time in 70
MISMATCH_BIAS = 2.0  # a queue's mean is up to this many times its spread, with a margin
CHANCE_MISFIT = 1.5  # cells scatter this much more than predicted about one time in 50


def fit_averages(history: History, guess: Curve) -> Curve | None:
    """Least squares through the cells' mean offsets, or None if there are too few.

    The variance includes the bias to fear when one direction queues more than the other.
    """
    means = [
        (cell.summed, cell.sum_at / cell.summed - guess.at, cell.sum_offset / cell.summed)
        for path in history.paths
        for cell in path
        if cell.summed
    ]
    delays = zip(*history.recent_delays(guess), strict=True)
    unhindered = [(up, down) for up, down in delays if up + down <= history.hindered_rtt]
    trips = len(unhindered)
    if min(len(means), trips) < FEW_CELLS:
        return None
    up_spread, down_spread = map(_spread, zip(*unhindered, strict=True))
    both = up_spread**2 + down_spread**2
    noise = both / 4 * trips / (trips - 4) + RESOLUTION_MS**2  # wider when few, as Student's t is

    regression = Regression()
    centre = regression.add_group([(n / noise, x, x * x / 2, y) for n, x, y in means])
    curve = regression.solve(Curve(guess.at), centre)

    _, offset, drift, bend, variance = curve
    misses = sum([n * (y - offset - x * (drift + x * bend / 2)) ** 2 for n, x, y in means])
    misfit = max(1.0, misses / noise / (len(means) - 2) / CHANCE_MISFIT)
    mismatch = max(0.0, (up_spread - down_spread) ** 2 - CHANCE_MISMATCH * both / trips / 2)
    return curve._replace(variance=variance * misfit**2 + MISMATCH_BIAS**2 * mismatch)


def symmetry(history: History, guess: Curve) -> float:
    """The delays' reach below their median over that above: 1 for a bell, 0.4 for a queue."""
    below = above = RESOLUTION_MS
    for delays in history.recent_delays(guess):
        delays.sort()
        middle, eighth = len(delays) // 2, len(delays) // 8
        median = (delays[middle] + delays[-1 - middle]) / 2
        below += median - delays[eighth]
        above += delays[-1 - eighth] - median
    return min(1.0, below / above)


def _spread(values: tuple[float, ...]) -> float:
    mean = sum(values) / len(values)
    return math.dist(values, [mean] * len(values)) / math.sqrt(len(values))
