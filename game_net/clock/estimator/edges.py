"""The offset from the fastest packets.

Plot one direction's delays against time and they make a cloud with a lower edge. The uplink's
edge follows the offset and the downlink's mirrors it, so all edges share one shape, and the offset
is midway between the two edges of a path.

No packet quite touches the floor. Whatever the jitter, the fastest of n packets clears it by a
height z that follows Weibull's law: the chance of more is `exp(-n * (z / scale) ** softness)`. A
softness of 1 is a sharp floor, as behind one idle queue. With more queues in a row it is 2 or 3,
and fast packets are rare. Each fit measures the scales and the softness from the cells, then takes
one Newton step from the last curve towards the likeliest.
"""

import math
from typing import NamedTuple

from game_net.clock.estimator.bounds import limit_drift
from game_net.clock.estimator.curve import Curve, Regression, Row
from game_net.clock.estimator.history import FEW_CELLS, MOST_CELLS, Cell

USUAL_SOFTNESS = 1.4  # between one queue and two
MOST_SOFTNESS = 3.0  # beyond this there is no edge to speak of, and averages take over
FLOOR_DEPTH = 0.8  # below the fastest packet, in clearances: its median is 0.7 to 0.9
CUSHION = 0.5  # the floor's place is uncertain, so it repels packets from about a clearance away
LEAST_CLEARANCE_MS = 5e-5  # above zero on a link with no jitter, yet below any real link's
CONGESTED = 5.0  # a cell this surprising (one in e⁵) met a standing queue, and says nothing
DISSENT = 6.0  # as in Student's t: a path loses its say from 2 or 3 deviations out
# 0.1 ms in 30 s. A step too small to prove looks like a new path just as fast as the old one, and
# this is what makes the newer of the two trusted.
STALENESS = 3e-6

Point = tuple[float, int, float, float]
"""A cell's fastest delay less the curve's shape, the cell's count, and x and q as in `Row`."""


class EdgeFit(NamedTuple):
    curve: Curve
    softness: float
    fastest_up: float
    fastest_down: float
    """The newest path's fastest delays, carried along the curve to `curve.at`."""


class Edge:
    """One direction of one path, measured against a guess at the curve."""

    def __init__(self, points: list[Point], trips: int, rtt: float, softness: float) -> None:
        self.points = points = sorted(points)
        self.softness = softness
        self.fastest = points[0][0]
        self.trips = trips
        # A few packets may all have queued, however well they agree.
        doubt = rtt / 2 / trips**2 / len(points)
        doubt += max(LEAST_CLEARANCE_MS, 4 * math.ulp(self.fastest))

        rank = len(points) * 2 // 3  # high for steadiness, yet it ignores a third of the cells
        rise = points[rank][0] - self.fastest
        self.clearance = doubt + rise / max((rank + 1) ** (1 / softness) - 1, 1.0)
        """How far above the floor the fastest of all the trips typically is."""
        self._heights: list[float] = []
        if len(points) <= FEW_CELLS / 2:
            self.clearance += doubt * trips
            return
        for _ in range(2):  # the floor and the clearance each depend on the other
            floor = self.floor
            self._heights = sorted([n * (delay - floor) ** softness for delay, n, _, _ in points])
            scale = self._heights[rank] / _exponential_quantile(rank, len(points))
            self.clearance = doubt + (scale / trips) ** (1 / softness)

    @property
    def floor(self) -> float:
        return self.fastest - FLOOR_DEPTH * self.clearance

    def hardness(self) -> float:
        """One over the softness that the quartiles of the cells suggest."""
        cells = len(self._heights)
        low, high = cells // 4, 3 * cells // 4
        expected = _exponential_quantile(high, cells) / _exponential_quantile(low, cells)
        return math.log(self._heights[high] / self._heights[low], expected) / self.softness

    def rows(self) -> list[Row]:
        """Each cell's log-likelihood as a parabola: its curvature, and where it wants the floor.

        With softness k, a cell whose fastest is z above the floor has the log-likelihood

            (k - 1) log z  -  surprise  -  cushion / 2z²,    where surprise = count z^k / scale.

        The first two terms are Weibull's, and the last keeps the floor from touching a packet.
        Its first derivative in z is -pull / z and its second -stiffness / z², so Newton's step
        would raise the floor by z pull / stiffness.
        """
        k, floor = self.softness, self.floor
        scale, cushion = self.trips * self.clearance**k, CUSHION * self.clearance**2
        rows = []
        for delay, count, x, q in self.points:
            z = delay - floor
            surprise = count * z**k / scale
            if surprise < CONGESTED:
                push = cushion / (z * z)
                stiffness = (k - 1) * (1 + k * surprise) + 3 * push
                pull = k * surprise - (k - 1) - push
                rows.append((stiffness / (z * z), x, q, z * pull / stiffness))
        return rows

    def strain(self, centre: Row, drift: float, bend: float) -> float:
        """The largest share of its height that a cell would lose to such a change of shape."""
        floor, middle = self.floor, centre[1] * drift + centre[2] * bend
        return max([(x * drift + q * bend - middle) / (y - floor) for y, _, x, q in self.points])


def fit_edges(paths: list[list[Cell]], guess: Curve, softness: float) -> EdgeFit:
    """Improve on the curve and the softness that the last fit gave."""
    regression = Regression()
    edges: list[tuple[Edge, Row]] = []
    midpoints: list[tuple[float, Row]] = []
    for path in paths:
        up, down = _edges_of(path, guess, softness)
        up_centre, down_centre = regression.add_group(up.rows()), regression.add_group(down.rows())
        edges += [(up, up_centre), (down, down_centre)]
        slowness = (up.fastest + down.fastest) / 2 + STALENESS * (guess.at - path[-1].up_at)
        midpoints.append((slowness, _midpoint(up, up_centre, down, down_centre)))

    # A slower path has more room to be lopsided, so it counts only if it agrees with the fastest.
    trusted = min(midpoints)[1][3]
    centre = regression.add_group(
        (1 / (1 / weight + (y - trusted) ** 2 / DISSENT), x, q, y)
        for _, (weight, x, q, y) in midpoints
    )
    solved = regression.solve(guess, centre)

    # The parabolas hold only nearby, so stop where a floor would pass through a packet.
    drift, bend = solved.drift - guess.drift, solved.bend - guess.bend
    step = 1 / max(1.0, *(edge.strain(middle, drift, bend) for edge, middle in edges))
    curve = solved._replace(
        offset=centre[3] + step * (solved.offset - centre[3]),
        drift=limit_drift(guess.drift + step * drift),
        bend=guess.bend + step * bend,
    )
    return EdgeFit(curve, _softness([edge for edge, _ in edges]), up.fastest, down.fastest)


def _edges_of(path: list[Cell], guess: Curve, softness: float) -> tuple[Edge, Edge]:
    now, _, drift, bend, _ = guess
    ups, downs, trips = [], [], 0
    for cell in path:
        trips += cell.count
        x = cell.up_at - now
        q = x * x / 2
        ups.append((cell.up - drift * x - bend * q, cell.count, x, q))
        x = cell.down_at - now
        q = x * x / 2
        downs.append((cell.down + drift * x + bend * q, cell.count, -x, -q))
    rtt = max(0.0, min(ups)[0] + min(downs)[0])
    return Edge(ups, trips, rtt, softness), Edge(downs, trips, rtt, softness)


def _midpoint(up: Edge, up_centre: Row, down: Edge, down_centre: Row) -> Row:
    """The offset that a path's two floors give. They lie about as deep under their packets."""
    (up_weight, up_x, up_q, _), (down_weight, down_x, down_q, _) = up_centre, down_centre
    weight, offset = 4 / (1 / up_weight + 1 / down_weight), (up.fastest - down.fastest) / 2
    return weight, (up_x - down_x) / 2, (up_q - down_q) / 2, offset


def _softness(edges: list[Edge]) -> float:
    """Quartiles are noisy, so the usual softness counts as much as a whole edge."""
    cells, hardness = float(MOST_CELLS), MOST_CELLS / USUAL_SOFTNESS
    for edge in edges:
        if len(edge.points) >= FEW_CELLS:
            cells += len(edge.points)
            hardness += len(edge.points) * edge.hardness()
    return max(1.0, min(cells / hardness, MOST_SOFTNESS))


def _exponential_quantile(rank: int, total: int) -> float:
    """The median of the draw at index `rank`, among `total` sorted exponential draws (Bernard)."""
    return -math.log(1 - (rank + 0.7) / (total + 0.4))
