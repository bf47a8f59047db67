"""The panel beside the game: scores, the clock's figures, and every key with its state."""

import sys
from typing import NamedTuple

import pygame

from demo_game.keyboard import SWITCH_KEYS, Switches
from demo_game.network import LINKS, Network
from demo_game.rules import BEAT_MS
from demo_game.view import art
from demo_game.view.art import CYAN, GREEN, GREY, NIGHT, PANEL, PINK, RED, WELL, WHITE
from demo_game.view.text import name_of, write

WIDTH, LEFT, RIGHT, ROW = 280, 18, 262, 21
SCORE_ROWS = 8

Scores = dict[int, tuple[art.Colour, int]]


class Menu(NamedTuple):
    """What differs from one game's panel to another's."""

    title: str
    switches: tuple[str, ...]
    keys: dict[str, str]


class Sidebar:
    """Drawn from the top down: each part moves `_y` past itself."""

    def __init__(
        self, screen: pygame.Surface, network: Network, switches: Switches, menu: Menu
    ) -> None:
        self._surface = screen.subsurface(screen.get_width() - WIDTH, 0, WIDTH, screen.get_height())
        self._network, self._switches, self._menu = network, switches, menu
        self._session = network.session
        self._y = 0

    def draw(self, scores: Scores, tally: tuple[str, str]) -> None:
        """`tally` is the label and the value of the game's own figure."""
        self._surface.fill(PANEL)
        self._title()
        self._scores(scores)
        self._figures(tally)
        self._links()
        self._heading("SWITCHES")
        for key, (name, label) in SWITCH_KEYS.items():
            if name not in self._menu.switches:
                continue
            on = getattr(self._switches, name)
            self._write("on" if on else "off", GREEN if on else RED, midright=(RIGHT, self._y))
            self._key(pygame.key.name(key).upper(), label, width=26)
        self._heading("PLAY")
        for keys, label in self._menu.keys.items():
            self._key(keys, label, width=52)

    def _title(self) -> None:
        neon = write(self._surface, "NEON", 32, CYAN, midleft=(LEFT, 26))
        write(self._surface, self._menu.title, 32, PINK, midleft=(neon.right + 6, 26))
        now_ms = self._session.server_now()
        for beat in range(4):
            at, lit = (RIGHT - 46 + 14 * beat, 25), now_ms // BEAT_MS % 4 == beat
            pygame.draw.circle(self._surface, WHITE if lit else WELL, at, 4)
            if lit:
                art.shine(self._surface, at, CYAN, 20, art.pulse(now_ms))
        self._y = 62

    def _scores(self, scores: Scores) -> None:
        session, top = self._session, self._y
        ranking = sorted(scores, key=lambda player: -scores[player][1])
        shown = ranking[:SCORE_ROWS]
        if session.id is not None and session.id in ranking[SCORE_ROWS:]:
            shown[-1] = session.id
        for player in shown:
            (colour, score), y = scores[player], self._y
            if player == session.id:
                row = (LEFT - 8, y - 10, RIGHT - LEFT + 16, 20)
                pygame.draw.rect(self._surface, WELL, row, border_radius=5)
            self._write(str(ranking.index(player) + 1), GREY, midleft=(LEFT, y))
            write(self._surface, name_of(session, player), 21, colour, 180, midleft=(LEFT + 26, y))
            write(self._surface, str(score), 22, midright=(RIGHT, y))
            self._y += ROW
        self._y = top + SCORE_ROWS * ROW

    def _figures(self, tally: tuple[str, str]) -> None:
        sync = self._session.sync
        self._heading("NETWORK")
        for label, value in {
            "Offset": f"{sync.offset_ms:+,.1f} ms",
            "RTT now / lowest": f"{self._session.ping_ms:.0f} / {sync.rtt_ms:.1f} ms",
            "Jitter": f"{sync.jitter_ms:.1f} ms",
            tally[0]: tally[1],
        }.items():
            self._write(label, GREY, midleft=(LEFT, self._y))
            self._write(value, WHITE, midright=(RIGHT, self._y))
            self._y += ROW

    def _links(self) -> None:
        self._heading("SIMULATED LINK")
        if self._network.proxy is None:
            hint = "Not in a browser" if sys.platform == "emscripten" else "For wss://, add --link"
            self._write(hint, GREY, midleft=(LEFT, self._y))
            self._y += ROW
            return
        for index, name in enumerate(LINKS):
            chip = pygame.Rect(LEFT + index % 3 * 83, self._y - 9 + index // 3 * 24, 78, 20)
            chosen = name == self._network.link
            pygame.draw.rect(self._surface, CYAN if chosen else WELL, chip, border_radius=5)
            self._write(f"{index + 1}  {name}", NIGHT if chosen else WHITE, center=chip.center)
        self._y += 50
        self._key("X", "Cut the connection", width=26)

    def _heading(self, text: str) -> None:
        label = write(self._surface, text, 16, GREY, midleft=(LEFT, self._y + 7))
        pygame.draw.line(self._surface, WELL, (label.right + 8, self._y + 6), (RIGHT, self._y + 6))
        self._y += ROW + 7

    def _key(self, key: str, label: str, width: int) -> None:
        cap = pygame.Rect(LEFT, self._y - 9, width, 18)
        pygame.draw.rect(self._surface, WELL, cap, border_radius=4)
        write(self._surface, key, 17, center=cap.center)
        self._write(label, WHITE, midleft=(cap.right + 10, self._y))
        self._y += ROW

    def _write(self, text: str, colour: art.Colour, **anchor: tuple[float, float]) -> None:
        write(self._surface, text, 19, colour, WIDTH, **anchor)
