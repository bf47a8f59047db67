"""What is near a player, without a look at every pair."""

import math
from bisect import bisect_left, bisect_right
from itertools import compress, repeat
from operator import le
from typing import Any

from game_net.state.pictures.alignment import pick
from game_net.state.shapes import SHAPES, Kind

Point = tuple[float, float, float]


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


def position_of(entity: Any) -> Point | None:
    """Its `pos`, its `x` and `y`, the centre of its `rect`, or itself if it is a vector."""
    try:
        if isinstance(entity, dict):
            at = (
                entity["pos"] if "pos" in entity else (entity["x"], entity["y"], entity.get("z", 0))
            )
        elif (at := getattr(entity, "pos", None)) is None:
            at = _without_pos(entity)
        x, y, z = at[0], at[1], at[2] if len(at) > 2 else 0.0
        return (x, y, z) if math.isfinite(x + y + z) else None
    except (AttributeError, LookupError, TypeError):
        return None


def _without_pos(entity: Any) -> Any:
    if SHAPES[type(entity)].kind is Kind.VECTOR:
        return entity
    if hasattr(entity, "x") and not hasattr(entity, "center"):
        return entity.x, entity.y, getattr(entity, "z", 0.0)
    return getattr(entity, "rect", entity).center
