"""What is remembered of the samples: a fixed number of cells, grouped by network path."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from game_net.clock.estimator.curve import Curve
from game_net.clock.estimator.jitter import RESOLUTION_MS, Jitter

RECENT_TRIPS = 96  # enough to show the shape of the jitter, few enough to sort often
MOST_CELLS = 48  # a fit's cost grows with this, and its accuracy hardly does any more
FEW_CELLS = 6  # a path needs about this many to show how ragged its edges are
FALSE_CHANGE_CHANCE = 1e-7  # tiny, as it is tried often and real delays come in runs


class Trip(NamedTuple):
    """A sample as two delays measured across the clocks, at a server time."""

    at: float
    up: float  # the delay to the server, plus the offset
    down: float  # the delay back, minus the offset


@dataclass(slots=True)
class Cell:
    """Consecutive trips, reduced to the fastest each way and to sums for their means."""

    count: int
    rtt: float
    up_at: float
    up: float
    down_at: float
    down: float
    say: float
    """How many trips its means are worth."""
    sum_at: float
    sum_offset: float

    def absorb(self, other: "Cell", curve: Curve) -> None:
        drift = curve.drift + curve.bend * (self.up_at - curve.at)
        if other.up - self.up <= drift * (other.up_at - self.up_at):
            self.up_at, self.up = other.up_at, other.up
        if other.down - self.down <= -drift * (other.down_at - self.down_at):
            self.down_at, self.down = other.down_at, other.down
        self.count += other.count
        self.rtt = min(self.rtt, other.rtt)
        self.say += other.say
        self.sum_at += other.sum_at
        self.sum_offset += other.sum_offset


@dataclass
class History:
    """Paths from oldest to newest, each a list of cells, and the newest path's latest trips."""

    paths: list[list[Cell]] = field(default_factory=lambda: [[]])
    recent: deque[Trip] = field(default_factory=lambda: deque(maxlen=RECENT_TRIPS))
    jitter: Jitter = field(default_factory=Jitter)
    unreviewed: int = 0
    """Trips since the last review."""
    _cell_size: float = 1.0
    _last_slip: float = 0.0

    def add(self, trip: Trip, curve: Curve) -> None:
        self.recent.append(trip)
        self.unreviewed += 1
        self._file(trip, curve)

    def review(self, curve: Curve, window_ms: float) -> None:
        """Notice a change of path, forget what is older than the window, and make room."""
        ups, downs = self.recent_delays(curve)
        if change := find_change(ups) or find_change(downs):
            slip = slip_at(change, ups, downs)
            has_slipped_again, self._last_slip = slip * self._last_slip > 0, slip
            if has_slipped_again:  # a clock has changed its rate, so all that is older misleads
                self.paths = [[]]
            self._start_path(change, curve)
        oldest = curve.at - window_ms
        kept = [[c for c in path if max(c.up_at, c.down_at) > oldest] for path in self.paths]
        self.paths = [path for path in kept[:-1] if path] + [kept[-1] or self.paths[-1][-1:]]
        if len(self.paths) > MOST_CELLS / FEW_CELLS:  # no more have room for a few cells each
            self.paths.remove(max(self.paths[:-1], key=lowest_rtt))
        self._thin(curve)
        self._measure_jitter(curve)

    def recent_delays(self, curve: Curve) -> tuple[list[float], list[float]]:
        """The latest delays up and down, as they would be at the curve's time."""
        drift = curve.drift
        return (
            [up - drift * (at - curve.at) for at, up, _ in self.recent],
            [down + drift * (at - curve.at) for at, _, down in self.recent],
        )

    def _measure_jitter(self, curve: Curve) -> None:
        if self.unreviewed:
            self.jitter.measure(*self.recent_delays(curve), self.unreviewed)
        self.unreviewed = 0

    def _file(self, trip: Trip, curve: Curve) -> None:
        at, up, down = trip
        say = self.jitter.say_of(up + down) if self.jitter.trips > FEW_CELLS else 1.0
        cell = Cell(1, up + down, at, up, at, down, say, say * at, say * (up - down) / 2)
        path = self.paths[-1]
        if len(path) > FEW_CELLS and path[-1].count + 1 <= self._cell_size:
            path[-1].absorb(cell, curve)
        else:
            path.append(cell)

    def _start_path(self, first: int, curve: Curve) -> None:
        for _ in range(first):
            self.recent.popleft()
        start = self.recent[0].at
        self.paths[-1] = [c for c in self.paths[-1] if max(c.up_at, c.down_at) < start]
        self.paths.append([])
        self._measure_jitter(curve)
        for trip in self.recent:
            self._file(trip, curve)

    def _thin(self, curve: Curve) -> None:
        for _ in range(sum(map(len, self.paths)) - MOST_CELLS):
            number, i = _smallest_neighbours(self.paths)
            self.paths[number][i].absorb(self.paths[number].pop(i + 1), curve)
        self._cell_size = sum([cell.count for path in self.paths for cell in path]) / MOST_CELLS


def _smallest_neighbours(paths: list[list[Cell]]) -> tuple[int, int]:
    """Their path, and the first one's place in it. A path that has few cells is spared."""
    pairs = []
    for number, path in enumerate(paths):
        scarcity = 1 + (FEW_CELLS / (len(path) or 1)) ** 2
        sizes = (first.count + second.count for first, second in pairwise(path))
        pairs += [(size * scarcity, number, i) for i, size in enumerate(sizes)]
    return min(pairs)[1:]


def lowest_rtt(path: list[Cell]) -> float:
    return min([cell.rtt for cell in path])


def slip_at(change: int, ups: list[float], downs: list[float]) -> float:
    """How far the offset moved, if the floors moved as only a clock moves them. Otherwise 0."""
    up, down = (min(delays[change:]) - min(delays[:change]) for delays in (ups, downs))
    return (up - down) / 2 if abs(up + down) < min(abs(up), abs(down)) else 0.0


def find_change(delays: list[float]) -> int:
    """The index at which the floor of these delays moved, or 0 if it did not.

    On one path the fastest packets are scattered through time. So if the n fastest all came
    before some moment, or all after it, ask how likely that is by chance. Only ranks are used,
    which makes the test the same for every link.
    """
    total = len(delays)
    fastest_first = sorted(range(total), key=delays.__getitem__)
    least_chance, change = FALSE_CHANGE_CHANCE, 0
    first = last = fastest_first[0]
    for n, index in enumerate(fastest_first):
        if index > last:
            places, moment, last = last + 1, last + 1, index
        elif index < first:
            places, moment, first = total - first, first, index
        else:
            continue
        if delays[index] - delays[fastest_first[n - 1]] > RESOLUTION_MS:
            chance = math.comb(places, n) / math.comb(total, n)
            if chance < least_chance:
                least_chance, change = chance, moment
    return change
