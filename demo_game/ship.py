"""How a ship flies and shoots. Clients and the server run the same code on the same map."""

import math
from collections.abc import Callable, Iterable

from demo_game.files import ASSETS
from demo_game.grid import Point, direction, load_grid
from demo_game.state import Controls, Ship
from game_net import once

GRID = load_grid(ASSETS / "arena.txt")

RADIUS, HIT_RADIUS = 14, 18
SPEED = 240
DASH_SPEED = 660  # under RADIUS a step, so that no dash ends inside a wall
GRIP = 12  # how quickly the velocity follows the keys, per second
GUN_STEPS = 16
DASH_STEPS, DASH_WAIT_STEPS = 8, 80

# A step is given nothing but its arguments, so a window that wants its effects signs up here.
# The keys are player ids, because the bots in this process predict their own ships too.
on_fire: dict[int, Callable[[Ship], None]] = {}
on_dash: dict[int, Callable[[Ship], None]] = {}


def fly(ship: Ship, controls: Controls, dt: float) -> None:
    """One step. It is predicted and replayed, so it depends on nothing but its arguments."""
    ship.gun_wait = max(0, ship.gun_wait - 1)
    ship.dash_wait = max(0, ship.dash_wait - 1)
    if not ship.alive:
        return

    push = math.hypot(controls.dx, controls.dy)
    if controls.dash and push > 0.1 and not ship.dash_wait:
        ship.dash_wait = DASH_WAIT_STEPS
        ship.vx, ship.vy = controls.dx / push * DASH_SPEED, controls.dy / push * DASH_SPEED
        once(_tell, on_dash, ship)
    elif not is_dashing(ship):
        speed = SPEED / max(1.0, push)  # a diagonal is no faster
        ship.vx += (controls.dx * speed - ship.vx) * GRIP * dt
        ship.vy += (controls.dy * speed - ship.vy) * GRIP * dt
    ship.x, ship.y = GRID.push_out(ship.x + ship.vx * dt, ship.y + ship.vy * dt, RADIUS)

    if controls.aim is not None:
        ship.angle = controls.aim
    if controls.fire and not ship.gun_wait:
        ship.gun_wait = GUN_STEPS
        once(_tell, on_fire, ship)


def has_just_fired(ship: Ship) -> bool:
    return ship.gun_wait == GUN_STEPS


def is_dashing(ship: Ship) -> bool:
    return ship.dash_wait > DASH_WAIT_STEPS - DASH_STEPS


def trace_shot(shooter: Ship, ships: Iterable[Ship]) -> tuple[Point, int | None]:
    """Where a shot ends, and whom it hits: the first ship in line before a wall."""
    dx, dy = direction(shooter.angle)
    reach, victim = GRID.distance_to_wall(shooter.x, shooter.y, shooter.angle), None
    for ship in ships:
        to_x, to_y = ship.x - shooter.x, ship.y - shooter.y
        along, aside = to_x * dx + to_y * dy, to_x * dy - to_y * dx
        if ship.alive and ship.id != shooter.id and along > 0 and abs(aside) < HIT_RADIUS:
            entry = max(0.0, along - math.sqrt(HIT_RADIUS**2 - aside**2))
            if entry < reach:
                reach, victim = entry, ship.id
    return (shooter.x + dx * reach, shooter.y + dy * reach), victim


def _tell(listeners: dict[int, Callable[[Ship], None]], ship: Ship) -> None:
    if listener := listeners.get(ship.id):
        listener(ship)
