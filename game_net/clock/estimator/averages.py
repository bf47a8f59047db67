"""The offset from all packets, for links whose jitter has no floor to find."""

import statistics

from game_net.clock.estimator.curve import Curve, Regression
from game_net.clock.estimator.history import FEW_CELLS, History
from game_net.clock.estimator.jitter import Jitter

BELL_WIDTH = 1.35  # between a bell's quartiles, in deviations
CHANCE_MISMATCH = 3.0  # over the number of trips: like directions show more one time in 30
ODD_DEVIATIONS = 3.5  # a cell that is further from the others is probably no chance


def least_variance(jitter: Jitter, trips: int) -> float:
    """What `fit_averages` could give at best."""
    return _trip_variance(jitter) / trips + _feared_bias(jitter)


def fit_averages(history: History, guess: Curve) -> Curve | None:
    """Least squares through the cells' mean offsets, or None if there are too few."""
    cells = [cell for path in history.paths for cell in path]
    if min(len(cells), trips := len(history.recent)) < FEW_CELLS:
        return None
    means = []
    for cell in cells:
        x = cell.sum_at / cell.say - guess.at
        y = cell.sum_offset / cell.say - x * (guess.drift + x * guess.bend / 2)
        means.append((cell.say, x, y))
    middle = statistics.median([y for _, _, y in means])
    seen = statistics.median([say * (2 * (y - middle) / BELL_WIDTH) ** 2 for say, _, y in means])
    noise = max(seen, _trip_variance(history.jitter) * trips / (trips - 4))  # as Student's t has it
    regression = Regression()
    centre = regression.add_group(  # a spell in which one direction was slower loses its say
        (_weight_given(say / noise, y - middle), x, x * x / 2, y) for say, x, y in means
    )
    curve = regression.solve(guess, centre)
    return curve._replace(variance=curve.variance + _feared_bias(history.jitter))


def _weight_given(weight: float, miss: float) -> float:
    return weight / (1 + (weight * miss**2 / ODD_DEVIATIONS**2) ** 2)


def _trip_variance(jitter: Jitter) -> float:
    return (jitter.up.width**2 + jitter.down.width**2) / (2 * BELL_WIDTH) ** 2


def _feared_bias(jitter: Jitter) -> float:
    """Squared. A direction whose delays spread more, or reach further down, has more on average."""
    up, down, chance = jitter.up, jitter.down, CHANCE_MISMATCH / jitter.trips
    by_width = (jitter.width_mismatch.value**2 - chance) * (up.width + down.width) ** 2
    by_reach = (jitter.below_mismatch.value**2 - chance) * (up.below + down.below) ** 2
    return max(0.0, by_width, by_reach)
