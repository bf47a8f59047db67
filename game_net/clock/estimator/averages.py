"""The offset from all packets, for links whose jitter has no floor to find."""

import statistics

from game_net.clock.estimator.curve import Curve, Regression
from game_net.clock.estimator.history import DISSENT, FEW_CELLS, History

BELL_WIDTH = 1.35  # between a bell's quartiles, in deviations
BELL_MEDIAN_SQUARE = 0.45  # in variances
CHANCE_MISMATCH = 3.0  # over the number of trips: like directions show more one time in 30
MISMATCH_BIAS = 2.0  # a queue's mean is up to this many times its deviation, with a margin


def fit_averages(history: History, guess: Curve) -> Curve | None:
    """Least squares through the cells' mean offsets, or None if there are too few.

    The variance includes the bias to fear when one direction queues more than the other.
    """
    cells, jitter = [cell for path in history.paths for cell in path], history.jitter
    means = [(c.count, c.sum_at / c.count - guess.at, c.sum_offset / c.count) for c in cells]
    if min(len(means), trips := len(history.recent)) < FEW_CELLS:
        return None
    both = (jitter.up.width**2 + jitter.down.width**2) / BELL_WIDTH**2
    noise = both / 4 * trips / (trips - 4)  # wider when few, as Student's t is

    weights = [count / noise for count, _, _ in means]
    for _ in range(2):  # a spell in which one direction was slower loses its say
        curve = _fit(weights, means, guess)
        misses = [
            (y - curve.offset - x * (curve.drift + x * curve.bend / 2)) ** 2 for _, x, y in means
        ]
        pairs = [(miss, count) for miss, (count, _, _) in zip(misses, means, strict=True)]
        seen = statistics.median([miss * count for miss, count in pairs]) / BELL_MEDIAN_SQUARE
        weights = [1 / (max(noise, seen) / count + miss / DISSENT) for miss, count in pairs]
    curve = _fit(weights, means, guess)

    mismatch = max(0.0, jitter.mismatch**2 - CHANCE_MISMATCH / jitter.trips) * 2 * both
    return curve._replace(variance=curve.variance + MISMATCH_BIAS**2 * mismatch)


def _fit(weights: list[float], means: list[tuple[int, float, float]], guess: Curve) -> Curve:
    regression = Regression()
    rows = [(weight, x, x * x / 2, y) for weight, (_, x, y) in zip(weights, means, strict=True)]
    return regression.solve(Curve(guess.at), regression.add_group(rows))
