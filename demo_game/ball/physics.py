"""Discs that slide and bounce on the pitch. Nothing here knows that the game is online."""

import math
from dataclasses import dataclass

LEFT, RIGHT, TOP, BOTTOM = 70.0, 930.0, 90.0, 650.0
MIDDLE_X, MIDDLE_Y = (LEFT + RIGHT) / 2, (TOP + BOTTOM) / 2
GOAL_REACH, GOAL_DEPTH = 95.0, 46.0  # from the middle of a goal to a post, and to its back
CORNER = 90.0  # the corners are round, so that nothing gets stuck in one
BOUNCE = 0.7


@dataclass
class Disc:
    x: float
    y: float
    radius: int
    mass: int
    vx: float = 0.0
    vy: float = 0.0


def gap_between(one: Disc, other: Disc) -> tuple[float, float, float]:
    """The space between their edges, and the direction from one to the other."""
    dx, dy = other.x - one.x, other.y - one.y
    distance = math.hypot(dx, dy)
    nx, ny = (dx / distance, dy / distance) if distance else (1.0, 0.0)
    return distance - one.radius - other.radius, nx, ny


def slide(disc: Disc, drag: float, dt: float) -> None:
    disc.vx, disc.vy = disc.vx * (1 - drag * dt), disc.vy * (1 - drag * dt)
    disc.x, disc.y = disc.x + disc.vx * dt, disc.y + disc.vy * dt


def collide(one: Disc, other: Disc) -> float:
    """Push two discs apart if they overlap. Returns how fast they met."""
    gap, nx, ny = gap_between(one, other)
    if gap >= 0:
        return 0.0
    speed = max(0.0, (one.vx - other.vx) * nx + (one.vy - other.vy) * ny)
    for disc, share in ((one, -other.mass), (other, one.mass)):
        part = share / (one.mass + other.mass)
        disc.x, disc.y = disc.x - gap * part * nx, disc.y - gap * part * ny
        disc.vx += (1 + BOUNCE) * speed * part * nx
        disc.vy += (1 + BOUNCE) * speed * part * ny
    return speed


def keep_on_pitch(disc: Disc) -> float:
    """Bounce a disc off the boards, the posts and the nets. Returns how fast it hit."""
    nearest_x, nearest_y = min(
        _nearest_inside(disc, LEFT, RIGHT, TOP, BOTTOM, CORNER),
        _nearest_inside(
            disc,
            LEFT - GOAL_DEPTH,
            RIGHT + GOAL_DEPTH,
            MIDDLE_Y - GOAL_REACH,
            MIDDLE_Y + GOAL_REACH,
        ),
        key=lambda point: math.dist(point, (disc.x, disc.y)),
    )
    dx, dy = nearest_x - disc.x, nearest_y - disc.y
    if not (depth := math.hypot(dx, dy)):
        return 0.0
    speed = max(0.0, -(disc.vx * dx + disc.vy * dy) / depth)
    disc.x, disc.y = nearest_x, nearest_y
    disc.vx += (1 + BOUNCE) * speed * dx / depth
    disc.vy += (1 + BOUNCE) * speed * dy / depth
    return speed


def _nearest_inside(
    disc: Disc, left: float, right: float, top: float, bottom: float, corner: float = 0.0
) -> tuple[float, float]:
    """The nearest place at which the disc fits in a box with round corners."""
    inset = max(corner, disc.radius)
    x = min(max(disc.x, left + inset), right - inset)
    y = min(max(disc.y, top + inset), bottom - inset)
    outside, slack = math.hypot(disc.x - x, disc.y - y), inset - disc.radius
    if outside <= slack:
        return disc.x, disc.y
    return x + (disc.x - x) * slack / outside, y + (disc.y - y) * slack / outside
