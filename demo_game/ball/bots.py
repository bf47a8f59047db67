"""A bot sees the same scene as a player does, and has the same keys."""

import math
from random import Random

from demo_game.ball.physics import LEFT, MIDDLE_Y, RIGHT, Disc, gap_between
from demo_game.ball.rules import Moves, Skater
from game_net import Scene

REACTION_S = (0.08, 0.2)
RUN_UP = 55  # how far behind the ball an attack starts
LOOK_AHEAD_S = 0.18
STILL = 15  # the speed of a ball that nobody is playing


class BallBrain:
    def __init__(self, seed: int, hz: float) -> None:
        self._rng, self._hz = Random(seed), hz
        self._moves, self._frames_left = Moves(), 0

    def think(self, scene: Scene[Skater]) -> Moves:
        self._frames_left -= 1
        if scene.me and self._frames_left <= 0:
            self._frames_left = round(self._rng.uniform(*REACTION_S) * self._hz)
            self._moves = self._decide(scene.me, scene)
        return self._moves

    def _decide(self, me: Skater, scene: Scene[Skater]) -> Moves:
        ball: Disc = scene.world["ball"]
        own_goal, their_goal = (RIGHT, LEFT) if me.team else (LEFT, RIGHT)
        team = [skater for skater in scene.players.values() if skater.team == me.team]
        x, y = ball.x + ball.vx * LOOK_AHEAD_S, ball.y + ball.vy * LOOK_AHEAD_S
        aim = math.atan2(MIDDLE_Y + self._rng.uniform(-60, 60) - y, their_goal - x)
        _, nx, ny = gap_between(me, ball)
        lined_up = nx * math.cos(aim) + ny * math.sin(aim)

        if me is not min(team, key=lambda skater: gap_between(skater, ball)):
            back = 0.6 + 0.1 * team.index(me)
            x, y = x + (own_goal - x) * back, y + (MIDDLE_Y - y) * back
        elif math.hypot(ball.vx, ball.vy) < STILL and self._rng.random() < 0.5:
            lined_up = 1.0  # it may be against the boards, with no way round it
        elif lined_up < 0.75:
            x, y = x - math.cos(aim) * RUN_UP, y - math.sin(aim) * RUN_UP
            if lined_up < 0:  # go round it, not through it
                y += math.copysign(RUN_UP, me.y - ball.y)
        dx, dy = x - me.x - me.vx * LOOK_AHEAD_S / 2, y - me.y - me.vy * LOOK_AHEAD_S / 2
        least = max(8.0, math.hypot(dx, dy) * 0.38)
        return Moves((dx > least) - (dx < -least), (dy > least) - (dy < -least), lined_up > 0.4)
