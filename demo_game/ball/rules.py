"""The whole game. `step` is what it would be for players at one keyboard."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import combinations

from demo_game.ball.physics import (
    LEFT,
    MIDDLE_X,
    MIDDLE_Y,
    RIGHT,
    Disc,
    collide,
    gap_between,
    keep_on_pitch,
    slide,
)
from game_net import Axis, RollbackGame, once

MOST_PLAYERS, GOALS_TO_WIN = 8, 5
THRUST, SKATER_DRAG, BALL_DRAG = 1150, 3.6, 0.7
KICK_REACH, KICK_SPEED, KICK_TICKS = 12, 520, 18
CHEER_TICKS, READY_TICKS = 150, 90
LOUD = 120  # the speed of a bump that is heard

listener: ContextVar[Callable[[str, float, float], None]] = ContextVar("listener")
"""Told of each kick and bump. The window sets it for its own thread, so the bots stay silent."""


@dataclass
class Moves:
    dx: Axis = 0
    dy: Axis = 0
    kick: bool = False


@dataclass
class Skater(Disc):
    team: int = 0
    """0 defends the left goal, and 1 the right."""
    goals: int = 0
    kick_ticks: int = 0
    """Until the next kick."""


@dataclass
class Match:
    score: list[int] = field(default_factory=lambda: [0, 0])
    cheer_ticks: int = 0
    ready_ticks: int = READY_TICKS
    last_touch: int | None = None


@dataclass
class Goal:
    team: int
    scorer: int | None
    wins: bool


def cue(name: str, x: float, y: float) -> None:
    if listen := listener.get(None):
        listen(name, x, y)


class Ball(RollbackGame[Skater, Moves]):
    Input, states = Moves, (Skater, Disc, Match, Goal)

    def __init__(self) -> None:
        self.listed = self.options.get("listed", False)
        self.match = self.world["match"] = Match()
        self.kick_off()

    def join(self, player: int) -> Skater | None:
        if len(self.players) == MOST_PLAYERS:
            return None
        teams = [skater.team for skater in self.players.values()]
        team = min((0, 1), key=teams.count)
        return Skater(*starting_place(team, teams.count(team)), radius=22, mass=4, team=team)

    def step(self, inputs: dict[int, Moves], dt: float) -> None:
        if self.match.ready_ticks:
            self.match.ready_ticks -= 1
            return
        for player, skater in self.players.items():
            steer(skater, inputs[player], dt)
            self.play_ball(player, skater, inputs[player])
        for one, other in combinations(self.players.values(), 2):
            if collide(one, other) > LOUD:
                once(cue, "bump", (one.x + other.x) / 2, (one.y + other.y) / 2)
        for skater in self.players.values():
            keep_on_pitch(skater)
        slide(self.ball, BALL_DRAG, dt)
        if keep_on_pitch(self.ball) > LOUD:
            once(cue, "board", self.ball.x, self.ball.y)
        self.referee()

    def play_ball(self, player: int, skater: Skater, moves: Moves) -> None:
        ball = self.ball
        gap, nx, ny = gap_between(skater, ball)
        collide(skater, ball)
        if gap < 0:
            self.match.last_touch = player
        if moves.kick and gap < KICK_REACH and not skater.kick_ticks:
            ball.vx, ball.vy = ball.vx / 2 + nx * KICK_SPEED, ball.vy / 2 + ny * KICK_SPEED
            skater.kick_ticks, self.match.last_touch = KICK_TICKS, player
            once(cue, "kick", ball.x, ball.y)

    def referee(self) -> None:
        if self.match.cheer_ticks:
            self.match.cheer_ticks -= 1
            if not self.match.cheer_ticks:
                self.kick_off()
        elif not LEFT - self.ball.radius < self.ball.x < RIGHT + self.ball.radius:
            self.score(team=int(self.ball.x < LEFT))

    def score(self, team: int) -> None:
        match = self.match
        match.score[team] += 1
        match.cheer_ticks, scorer = CHEER_TICKS, match.last_touch
        if scorer in self.players and self.players[scorer].team == team:
            self.players[scorer].goals += 1
        else:
            scorer = None
        self.emit(Goal(team, scorer, wins=match.score[team] == GOALS_TO_WIN))

    def kick_off(self) -> None:
        if GOALS_TO_WIN in self.match.score:
            self.match.score = [0, 0]
        self.match.ready_ticks, self.match.last_touch = READY_TICKS, None
        self.ball = Disc(MIDDLE_X, MIDDLE_Y + self.random.uniform(-40, 40), radius=13, mass=1)
        self.world["ball"] = self.ball
        placed = [0, 0]
        for skater in self.players.values():
            skater.x, skater.y = starting_place(skater.team, placed[skater.team])
            skater.vx = skater.vy = 0.0
            placed[skater.team] += 1


def starting_place(team: int, number: int) -> tuple[float, float]:
    back, across = ((200, 0), (330, 0), (260, -150), (260, 150))[number % 4]
    return MIDDLE_X + (back if team else -back), MIDDLE_Y + across


def steer(skater: Skater, moves: Moves, dt: float) -> None:
    push = THRUST * dt / max(1.0, math.hypot(moves.dx, moves.dy))
    skater.vx, skater.vy = skater.vx + moves.dx * push, skater.vy + moves.dy * push
    skater.kick_ticks = max(0, skater.kick_ticks - 1)
    slide(skater, SKATER_DRAG, dt)
