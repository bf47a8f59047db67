"""What is near a player, without a look at every pair."""

import math
from bisect import bisect_left, bisect_right
from itertools import compress, repeat
from operator import le
from typing import Any

from game_net.state.pictures.alignment import pick
from game_net.state.positions import position_of


class Sight:
    """The entities of one snapshot, sorted by x. Those with no position are seen from anywhere."""

    def __init__(self, entities: list[Any]) -> None:
        points = list(map(position_of, entities))
        self._everywhere = [row for row, point in enumerate(points) if point is None]
        placed = [row for row, point in enumerate(points) if point is not None]
        xs = [point[0] if point else 0.0 for point in points]
        self._rows = sorted(placed, key=xs.__getitem__)
        self._xs, self._points = pick(xs, self._rows), pick(points, self._rows)

    def rows_near(self, entity: Any, reach: float) -> list[int] | None:
        """None for an entity with no position, which sees everything."""
        centre = position_of(entity)
        if centre is None:
            return None
        strip = slice(
            bisect_left(self._xs, centre[0] - reach), bisect_right(self._xs, centre[0] + reach)
        )
        distances = map(math.dist, self._points[strip], repeat(centre))  # type: ignore[arg-type]
        near = compress(self._rows[strip], map(le, distances, repeat(reach)))
        return sorted([*near, *self._everywhere])
