"""What is near a player, without a look at every pair."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import itemgetter
from typing import Any

from game_net.state.positions import Point, position_of

_Placed = tuple[float, Point, int]
"""An entity's x, its position and its row."""

_x_of = itemgetter(0)


class Sight:
    """The entities of one snapshot, in bands as tall as the reach, each sorted by x.

    Those with no position are seen from anywhere.
    """

    def __init__(self, entities: list[Any], reach: float) -> None:
        self._reach, self._height = reach, reach or 1.0
        self._everywhere: list[int] = []
        bands: defaultdict[float, list[_Placed]] = defaultdict(list)
        for row, point in enumerate(map(position_of, entities)):
            if point is None:
                self._everywhere.append(row)
            else:
                bands[point[1] // self._height].append((point[0], point, row))
        for band in bands.values():
            band.sort(key=_x_of)
        self._bands = bands

    def rows_near(self, entity: Any) -> list[int] | None:
        """None for an entity with no position, which sees everything."""
        if (centre := position_of(entity)) is None:
            return None
        (x, y, _), reach, near = centre, self._reach, self._everywhere.copy()
        middle, distance = y // self._height, math.dist
        for number in {middle - 1, middle, middle + 1}:
            band = self._bands[number]
            start = bisect_left(band, x - reach, key=_x_of)
            for _, point, row in band[start : bisect_right(band, x + reach, start, key=_x_of)]:
                if distance(point, centre) <= reach:
                    near.append(row)
        near.sort()
        return near
