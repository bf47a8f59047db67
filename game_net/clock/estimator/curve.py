"""The offset as a curve in time, and least squares for it that knows what clocks are like."""

import math
from collections.abc import Iterable
from typing import NamedTuple

PPM = 1e-6
PPM_PER_S = 1e-9


class ClockPair(NamedTuple):
    """A kind of client and server: how common it is, and its typical drift and bend."""

    share: float
    drift: float
    bend: float


CLOCK_PAIRS = (
    ClockPair(0.20, 0.5 * PPM, 0.0003 * PPM_PER_S),  # one machine, or two that NTP steers
    ClockPair(0.78, 30 * PPM, 0.002 * PPM_PER_S),  # crystals in a room: 1 ppm in eight minutes
    ClockPair(0.02, 300 * PPM, 0.02 * PPM_PER_S),  # a bad crystal, or a virtual machine
)


class Curve(NamedTuple):
    """The offset at time `at`, its first two derivatives, and how uncertain the offset is."""

    at: float
    offset: float = 0.0
    drift: float = 0.0
    bend: float = 0.0
    variance: float = math.inf

    def moved_to(self, at: float) -> "Curve":
        """The same curve, described from another time."""
        span = at - self.at
        offset = self.offset + span * (self.drift + span * self.bend / 2)
        return Curve(at, offset, self.drift + span * self.bend, self.bend, self.variance)


Row = tuple[float, float, float, float]
"""A weight, then x, q and y in `y = level + drift * x + bend * q`. For one time x, q is x²/2."""


class Regression:
    """Weighted least squares for a drift and a bend that groups of rows share."""

    def __init__(self) -> None:
        self._xx = self._xq = self._qq = self._xy = self._qy = 0.0

    def add_group(self, rows: Iterable[Row]) -> Row:
        """Add rows that have a level of their own. Returns their total weight and their centre."""
        total = sum_x = sum_q = sum_y = xx = xq = qq = xy = qy = 0.0
        for weight, x, q, y in rows:
            wx, wq = weight * x, weight * q
            total += weight
            sum_x += wx
            sum_q += wq
            sum_y += weight * y
            xx += wx * x
            xq += wx * q
            qq += wq * q
            xy += wx * y
            qy += wq * y
        x, q, y = sum_x / total, sum_q / total, sum_y / total
        self._xx += xx - sum_x * x
        self._xq += xq - sum_x * q
        self._qq += qq - sum_q * q
        self._xy += xy - sum_x * y
        self._qy += qy - sum_q * y
        return total, x, q, y

    def solve(self, guess: Curve, centre: Row) -> Curve:
        """The curve through `centre`, given rows from which `guess`'s shape was taken out.

        Each kind of clock pair gives an answer, which counts by how well it explains the rows.
        """
        weight, x, q, y = centre
        xq = self._xq
        xy = self._xy + self._xx * guess.drift + xq * guess.bend
        qy = self._qy + xq * guess.drift + self._qq * guess.bend
        answers = []
        for pair in CLOCK_PAIRS:
            xx, qq = self._xx + pair.drift**-2, self._qq + pair.bend**-2
            det = xx * qq - xq * xq
            drift, bend = (qq * xy - xq * qy) / det, (xx * qy - xq * xy) / det
            prior = pair.share / (pair.drift * pair.bend * math.sqrt(det))
            log_evidence = math.log(prior) + (drift * xy + bend * qy) / 2
            variance = (qq * x * x - 2 * xq * x * q + xx * q * q) / det
            answers.append((log_evidence, drift, bend, variance))

        best = max(answers)[0]
        odds = [math.exp(answer[0] - best) for answer in answers]
        drift, bend, variance = (
            sum([odd * answer[i] for odd, answer in zip(odds, answers, strict=True)]) / sum(odds)
            for i in (1, 2, 3)
        )
        offset = y - x * (drift - guess.drift) - q * (bend - guess.bend)
        return Curve(guess.at, offset, drift, bend, variance + 1 / weight)
