"""Words over the arena: the round's clock, the winner, kills and trouble with the connection."""

import math
from collections.abc import Iterable

import pygame

from demo_game.network import Network
from demo_game.state import Kill, Round, pilot_of
from demo_game.view.art import GOLD, GREY, PANEL, RED, WHITE, Colour, colour_of
from demo_game.view.countdown import COUNT_FROM
from demo_game.view.text import name_of, render, write
from game_net import Connected, Disconnected, Scene, Session

KILL_SHOWN_MS = NEWS_SHOWN_MS = 4000


def draw_round(surface: pygame.Surface, round: Round, scene: Scene, session: Session) -> None:
    now_ms, middle = session.server_now(), surface.get_width() / 2
    started = now_ms >= round.starts_ms
    left_s = max(0, math.ceil(((round.ends_ms if started else round.starts_ms) - now_ms) / 1000))
    stage = f"ROUND {round.number}" if started else "WARM-UP"
    write(surface, stage, 22, GREY, midright=(middle, 20))
    colour = RED if started and left_s <= 10 else WHITE
    write(surface, f"{left_s // 60}:{left_s % 60:02}", 34, colour, midleft=(middle + 12, 20))

    if not started and round.number > 1 and left_s > COUNT_FROM:
        scores = {player: pilot_of(scene, player).score for player in session.players}
        best = max(scores.values(), default=0)
        leaders = [player for player, score in scores.items() if score == best]
        if len(leaders) == 1:
            title, colour = f"Winner: {name_of(session, leaders[0])}", colour_of(scene, leaders[0])
        else:
            title, colour = "A draw", WHITE
        draw_banner(surface, title, f"Top score of round {round.number - 1}: {best}", colour)
    elif scene.me and not scene.me.alive:
        write(surface, "Shot down. Back in a moment", 30, RED, center=(middle, 270))


def draw_kills(
    surface: pygame.Surface, kills: Iterable[tuple[float, Kill]], scene: Scene, session: Session
) -> None:
    recent = [kill for at_ms, kill in kills if session.server_now() - at_ms < KILL_SHOWN_MS]
    for row, kill in enumerate(recent):
        right, y = surface.get_width() - 54, 60 + 20 * row
        for text, colour in (
            (name_of(session, kill.victim), colour_of(scene, kill.victim)),
            ("shot down", GREY),
            (name_of(session, kill.shooter), colour_of(scene, kill.shooter)),
        ):
            right = write(surface, text, 19, colour, 130, midright=(right, y)).left - 6


class ConnectionNews:
    def __init__(self, network: Network) -> None:
        self._network, self._session = network, network.session
        self._news, self._until_ms = "", 0.0  # why the connection went, or that it is back

    def hear(self, event: object) -> None:
        if isinstance(event, Disconnected):
            self._news, self._until_ms = event.reason, math.inf
        elif isinstance(event, Connected) and self._news:
            self._news = "Reconnected" if event.resumed else "Reconnected as a new player"
            self._until_ms = self._session.clock.now() + NEWS_SHOWN_MS

    def draw(self, surface: pygame.Surface, warning: str = "") -> None:
        session, foot = self._session, (surface.get_width() / 2, surface.get_height() - 19)
        if not session.connected:
            title, colour = ("Disconnected", RED) if session.ended else ("Reconnecting…", GOLD)
            draw_banner(surface, title, self._news, colour)
        elif warning:
            write(surface, warning, 22, RED, center=foot)
        elif session.clock.now() < self._until_ms:
            write(surface, self._news, 24, GOLD, center=foot)
        else:
            write(surface, self._network.invitation, 20, GREY, center=foot)


def draw_banner(surface: pygame.Surface, title: str, detail: str, colour: Colour) -> None:
    width = max(render(title, 52, colour, 640).get_width(), 320)
    width = max(render(detail, 20, GREY, 880).get_width(), width)
    box = pygame.Rect(0, 0, width + 64, 112)
    box.center = (surface.get_width() // 2, 310)
    pygame.draw.rect(surface, PANEL, box, border_radius=12)
    pygame.draw.rect(surface, colour, box, 2, border_radius=12)
    write(surface, title, 52, colour, 640, center=(box.centerx, box.top + 42))
    write(surface, detail, 20, GREY, 880, center=(box.centerx, box.top + 84))
