"""Where a thing is, by the names that games use."""

import math
from typing import Any

from game_net.state.shapes import SCALARS, SHAPES, Kind

POSITION_NAMES = ("pos", "position", "rect")

Point = tuple[float, float, float]


def position_of(entity: Any) -> Point | None:
    """Its `pos`, `x` and `y`, `position` or the centre of its `rect`. A vector is its own."""
    if type(entity) in SCALARS:
        return None
    try:
        if isinstance(entity, dict):
            at = (
                entity["pos"]
                if "pos" in entity
                else (entity["x"], entity.get("y", 0), entity.get("z", 0))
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
        return entity.x, getattr(entity, "y", 0.0), getattr(entity, "z", 0.0)
    return (
        entity.position if hasattr(entity, "position") else getattr(entity, "rect", entity).center
    )


def place_of(value: Any) -> Point | None:
    """As `position_of`, but a tuple or list that starts with two numbers is a point too."""
    is_sequence = type(value) in (tuple, list)
    return position_of({"pos": value[:2]} if is_sequence else value)
