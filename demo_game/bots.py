"""A bot's brain: a scene in, controls out. It knows only what a player sees, and no pygame."""

import math
from collections import deque
from functools import cache
from random import Random

from demo_game.grid import HEALTH, POWER, Point, Tile, angle_to, centre_of, direction, tile_at
from demo_game.ship import GRID
from demo_game.state import Controls, Ship, pickups_in, pilot_of
from game_net import Scene

# What makes a bot beatable.
PLAN_S = 0.25  # it takes stock this often
REACTION_S = 0.45  # from seeing someone to shooting
TURN_SPEED = 300  # degrees a second
AIM_ERROR = 9  # degrees, as a standard deviation
THROTTLE = 0.8

FIGHTING_RANGE, SIGHT = 190, 430
HURT = 50  # health below which it looks for more


class Brain:
    """Call `think(scene)` `hz` times a second. One seed always plays the same way."""

    def __init__(self, seed: int = 0, hz: float = 60) -> None:
        self._random, self._dt = Random(seed), 1 / hz
        self._plan_in_s = self._watched_s = 0.0
        self._target: int | None = None
        self._goal: Point | None = None  # None while it stands its ground and fights
        self._circling = 1
        self._aim = self._aim_error = 0.0

    def think(self, scene: Scene) -> Controls:
        me: Ship | None = scene.me
        if me is None or not me.alive:
            return Controls()
        self._plan_in_s -= self._dt
        planning = self._plan_in_s <= 0
        if planning:
            self._plan(me, scene)

        target = None if self._target is None else scene.players.get(self._target)
        self._watched_s = self._watched_s + self._dt if target else 0.0
        heading = self._heading(me, target)
        wanted = angle_to(me.position, target.position) + self._aim_error if target else heading
        turn, most = _wrapped(wanted - self._aim), TURN_SPEED * self._dt
        self._aim = _wrapped(self._aim + max(-most, min(most, turn)))

        live = "round" in scene.world and scene.world["round"].live
        dx, dy = direction(heading)
        return Controls(
            dx * THROTTLE,
            dy * THROTTLE,
            self._aim,
            fire=live and self._watched_s > REACTION_S and abs(turn) < 15,
            dash=live and planning and self._random.random() < 0.05,
        )

    def _plan(self, me: Ship, scene: Scene) -> None:
        self._plan_in_s = PLAN_S
        self._aim_error = self._random.gauss(0, AIM_ERROR)
        if self._random.random() < 0.2:
            self._circling *= -1

        rivals = [ship for ship in scene.players.values() if ship.alive and ship.id != me.id]
        rivals.sort(key=lambda ship: math.dist(me.position, ship.position))
        target = next((ship for ship in rivals if _can_see(me, ship)), None)
        self._target = target.id if target else None

        need = HEALTH if pilot_of(scene, me.id).health < HURT else POWER
        prizes = [(pickup.x, pickup.y) for pickup in pickups_in(scene) if pickup.kind == need]
        if prizes:
            self._goal = min(prizes, key=lambda prize: math.dist(me.position, prize))
        elif rivals and not target:
            self._goal = rivals[0].position
        else:
            self._goal = None

    def _heading(self, me: Ship, target: Ship | None) -> float:
        if self._goal:
            next_tile = _routes_to(tile_at(*self._goal)).get(tile_at(me.x, me.y))
            return angle_to(me.position, centre_of(next_tile) if next_tile else self._goal)
        if target is None:
            return self._aim + 20  # alone, it flies in circles

        # Circle the target, leaning in or out to keep the range, and turn back at a wall.
        too_far = math.dist(me.position, target.position) - FIGHTING_RANGE
        lean = max(-45.0, min(60.0, too_far / 2))
        heading = angle_to(me.position, target.position) + self._circling * (90 - lean)
        if GRID.distance_to_wall(me.x, me.y, heading) < 30 and self._plan_in_s == PLAN_S:
            self._circling *= -1
        return heading


def _can_see(me: Ship, other: Ship) -> bool:
    clear = GRID.distance_to_wall(me.x, me.y, angle_to(me.position, other.position))
    return math.dist(me.position, other.position) < min(clear, SIGHT)


def _wrapped(angle: float) -> float:
    return (angle + 180) % 360 - 180


@cache
def _routes_to(goal: Tile) -> dict[Tile, Tile]:
    """For each tile, the next on a shortest way to `goal`. Every bot shares the answer."""
    routes, frontier = {goal: goal}, deque([goal])
    while frontier:
        x, y = tile = frontier.popleft()
        for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1):
            near = (x + dx, y + dy)
            cuts_no_corner = (x + dx, y) in GRID.floor and (x, y + dy) in GRID.floor
            if near in GRID.floor and near not in routes and cuts_no_corner:
                routes[near] = tile
                frontier.append(near)
    return routes
