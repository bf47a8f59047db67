"""Everything that a player of Neon Ball sees and hears."""

import math
from collections.abc import Iterable

import pygame

from demo_game.ball import physics, rules
from demo_game.ball.physics import BOTTOM, LEFT, MIDDLE_X, MIDDLE_Y, RIGHT, TOP, Disc
from demo_game.ball.rules import Goal, Match, Moves, Skater
from demo_game.keyboard import Keyboard
from demo_game.network import Network
from demo_game.view import art
from demo_game.view.art import CYAN, GOLD, GREY, NIGHT, PINK, WELL, WHITE, dimmed, shine
from demo_game.view.notices import ConnectionNews, draw_banner
from demo_game.view.particles import Particles
from demo_game.view.sidebar import Menu, Sidebar
from demo_game.view.sound import Speaker
from demo_game.view.text import name_of, write
from demo_game.view.window import STAGE
from game_net import GameEvent, Scene
from game_net.engines.pygame import draw_overlay

TEAMS = (("Cyan", CYAN), ("Pink", PINK))
MENU = Menu(
    "BALL",
    switches=("predict", "interpolate", "ghost", "graphs", "sound"),
    keys={"WASD": "Skate", "Space": "Kick", "Esc": "Quit"},
)
CUES = {"kick": ("shot", GOLD, 46), "bump": ("hurt", WHITE, 26), "board": ("hit", GREY, 20)}
BANNER_MS = 2200
SHARP = 3  # the pitch and the discs are drawn this much larger, and shrunk for smooth edges


class BallView:
    def __init__(self, screen: pygame.Surface, network: Network, keyboard: Keyboard) -> None:
        self._session, self._keyboard = network.session, keyboard
        self._stage, self._pitch = screen.subsurface(STAGE), _paint_pitch()
        self._sidebar = Sidebar(screen, network, keyboard.switches, MENU)
        self._speaker = Speaker(self._session, keyboard.switches)
        self._particles, self._news = Particles(self._session.clock.now), ConnectionNews(network)
        self._goal: Goal | None = None
        self._goal_ms, self._moves = 0.0, Moves()
        self._discs = {colour: _paint_disc(colour) for colour in (CYAN, PINK, GOLD)}
        rules.listener.set(self._cue)

    def read_input(self, scene: Scene[Skater]) -> Moves:
        keyboard = self._keyboard
        keyboard.poll()
        self._moves = Moves(*keyboard.direction(), kick=keyboard.down(pygame.K_SPACE))
        return self._moves

    def draw(self, scene: Scene[Skater], events: Iterable[object]) -> None:
        for event in events:
            self._news.hear(event)
            if isinstance(event, GameEvent):  # only the server's goals are cheered
                self._cheer(event.data)
        self._stage.blit(self._pitch, (0, 0))
        self._particles.draw(self._stage)
        if scene.world:
            self._draw_ghost()
            for player, skater in scene.players.items():
                self._draw_skater(player, skater)
            self._draw_ball(scene.world["ball"])
            self._draw_match(scene.world["match"])
        self._news.draw(self._stage)
        scores = {id: (TEAMS[one.team][1], one.goals) for id, one in scene.players.items()}
        corrections = self._session.replica.corrections if self._session.replica else 0
        self._sidebar.draw(scores, ("Corrections", str(corrections)))
        if self._keyboard.switches.graphs:
            draw_overlay(self._stage, self._session, (48, 48))

    def _cue(self, name: str, x: float, y: float) -> None:
        sound, colour, reach = CUES[name]
        self._speaker.play(sound, 0.6)
        self._particles.sparks((x, y), colour, count=8, reach=reach)

    def _cheer(self, goal: Goal) -> None:
        self._goal, self._goal_ms = goal, self._session.clock.now()
        net, colour = (LEFT if goal.team else RIGHT, MIDDLE_Y), TEAMS[goal.team][1]
        self._particles.ring(net, colour, 220)
        self._particles.sparks(net, colour, count=60, reach=260)
        self._speaker.play("explosion")
        self._speaker.play("go")

    def _draw_ghost(self) -> None:
        replica = self._session.replica
        if self._keyboard.switches.ghost and replica and (ghost := replica.confirmed):
            pygame.draw.circle(self._stage, WELL, (ghost.x, ghost.y), ghost.radius, 2)

    def _draw_skater(self, player: int, skater: Skater) -> None:
        at, is_me = (skater.x, skater.y), player == self._session.id
        colour = TEAMS[skater.team][1]
        shine(self._stage, at, colour, 60, 0.4 + 0.6 * skater.kick_ticks / rules.KICK_TICKS)
        self._draw_disc(skater, colour)
        if is_me:
            pygame.draw.circle(self._stage, WHITE, at, 13 if self._moves.kick else 7)
        name, below = name_of(self._session, player), (skater.x, skater.y + skater.radius + 6)
        write(self._stage, name, 18, WHITE if is_me else GREY, 120, midtop=below)

    def _draw_ball(self, ball: Disc) -> None:
        if math.hypot(ball.vx, ball.vy) > rules.KICK_SPEED / 2:
            self._particles.exhaust((ball.x, ball.y), GOLD, 24)
        shine(
            self._stage, (ball.x, ball.y), GOLD, 48, 0.5 + art.pulse(self._session.server_now()) / 2
        )
        self._draw_disc(ball, GOLD)

    def _draw_disc(self, disc: Disc, colour: art.Colour) -> None:
        image = pygame.transform.smoothscale(self._discs[colour], (2 * disc.radius,) * 2)
        self._stage.blit(image, image.get_rect(center=(round(disc.x), round(disc.y))))

    def _draw_match(self, match: Match) -> None:
        stage, goal = self._stage, self._goal
        write(stage, str(match.score[0]), 72, CYAN, midright=(MIDDLE_X - 60, 48))
        write(stage, f"first to {rules.GOALS_TO_WIN}", 20, GREY, center=(MIDDLE_X, 48))
        write(stage, str(match.score[1]), 72, PINK, midleft=(MIDDLE_X + 60, 48))
        if goal and self._session.clock.now() - self._goal_ms < BANNER_MS:
            team, colour = TEAMS[goal.team]
            by = name_of(self._session, goal.scorer) if goal.scorer else "An own goal"
            draw_banner(stage, f"{team} wins!" if goal.wins else f"Goal for {team}!", by, colour)
        elif match.ready_ticks:
            count = math.ceil(3 * match.ready_ticks / rules.READY_TICKS)
            write(stage, str(count), 140, WHITE, center=(MIDDLE_X, MIDDLE_Y - 170))


def _paint_disc(colour: art.Colour) -> pygame.Surface:
    radius = 22 * SHARP
    image = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    image.fill((*colour, 0))
    pygame.draw.circle(image, colour, (radius, radius), radius)
    pygame.draw.circle(
        image, WHITE if colour == GOLD else dimmed(colour, 0.3), (radius, radius), radius * 0.8
    )
    return image


def _paint_pitch() -> pygame.Surface:
    def box(left: float, top: float, right: float, bottom: float) -> pygame.Rect:
        return pygame.Rect([SHARP * each for each in (left, top, right - left, bottom - top)])

    image, line = pygame.Surface(box(0, 0, *STAGE.size).size), 3 * SHARP
    image.fill(NIGHT)
    pitch, corner = box(LEFT, TOP, RIGHT, BOTTOM), int(physics.CORNER * SHARP)
    pygame.draw.rect(image, art.PANEL, pitch, border_radius=corner)
    pygame.draw.line(image, WELL, pitch.midtop, pitch.midbottom, line)
    pygame.draw.circle(image, WELL, pitch.center, 90 * SHARP, line)
    pygame.draw.rect(image, GREY, pitch, line, border_radius=corner)
    top, bottom = MIDDLE_Y - physics.GOAL_REACH, MIDDLE_Y + physics.GOAL_REACH
    for left, (_, colour) in zip((LEFT - physics.GOAL_DEPTH + 3, RIGHT - 3), TEAMS, strict=True):
        net = box(left, top, left + physics.GOAL_DEPTH, bottom)
        pygame.draw.rect(image, dimmed(colour, 0.18), net)
        pygame.draw.rect(image, colour, net, line, border_radius=line)
    image = pygame.transform.smoothscale(image, STAGE.size)
    shine(image, (LEFT, MIDDLE_Y), CYAN, 240, 0.25)
    shine(image, (RIGHT, MIDDLE_Y), PINK, 240, 0.25)
    return image
