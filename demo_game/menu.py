"""The first screen: play alone, host, or join from a list or by code. It changes no game."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import pygame

from demo_game.games import GAMES
from demo_game.options import CAN_ANNOUNCE, HOST_PORT, Hosting, Options
from game_net import RoomInfo, RoomList, new_room_code

ROOMS_SHOWN, TYPED_CHARS = 6, 120
NO_EXTRA = "Install game-net[nearby] to see them"


@dataclass
class Button:
    place: pygame.Rect
    label: str
    detail: str
    press: Callable[[], None]


class Menu:
    """Once the player has decided, `choice` says what to play."""

    def __init__(self, options: Options, problem: str) -> None:
        self.options, self.problem = options, problem
        self.choice: Options | None = None
        self.quit = False
        self.typed = ""
        self.focus = 1
        self._nearby: RoomList | None = None

    def __enter__(self) -> Self:
        self._search()
        return self

    def __exit__(self, *_: object) -> None:
        if self._nearby:
            self._nearby.close()

    @property
    def rooms(self) -> list[RoomInfo]:
        return self._nearby.rooms if self._nearby else []

    @property
    def search_note(self) -> str:
        return "Looking for games…" if self._nearby else NO_EXTRA

    def buttons(self) -> list[Button]:
        """The last is the field for a code."""

        def left(row: int) -> pygame.Rect:
            return pygame.Rect(120, 230 + 92 * row, 440, 76)

        rooms = [
            Button(
                pygame.Rect(680, 230 + 46 * row, 480, 40), room.host, _about(room), self._join(room)
            )
            for row, room in enumerate(self.rooms[:ROOMS_SHOWN])
        ]
        return [
            Button(left(0), GAMES[self.options.game].title, "Change the game", self._next_game),
            Button(left(1), "Play alone", "Against three bots", self._host(Hosting.ALONE)),
            Button(left(2), "Host", "Anyone on this network can join", self._host(Hosting.LISTED)),
            Button(
                left(3), "Host in private", "Friends need its code", self._host(Hosting.BY_CODE)
            ),
            *rooms,
            Button(pygame.Rect(680, 542, 480, 40), self.typed, "Join", self._join_typed),
        ]

    def take(self, event: pygame.event.Event) -> None:
        buttons = self.buttons()
        key = event.key if event.type == pygame.KEYDOWN else None
        self.focus = min(self.focus, len(buttons) - 1)
        if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
            self.quit = True
        elif event.type == pygame.TEXTINPUT:
            self.typed, self.focus = (self.typed + event.text)[:TYPED_CHARS], len(buttons) - 1
        elif key == pygame.K_BACKSPACE:
            self.typed = self.typed[:-1]
        elif key in (pygame.K_UP, pygame.K_DOWN, pygame.K_TAB):
            self.focus = (self.focus + (-1 if key == pygame.K_UP else 1)) % len(buttons)
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            buttons[self.focus].press()
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            for index, button in enumerate(buttons):
                if button.place.collidepoint(event.pos):
                    self.focus = index
                    if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                        button.press()

    def _search(self) -> None:
        self.__exit__()
        if CAN_ANNOUNCE:
            self._nearby = RoomList(game=GAMES[self.options.game].game)

    def _next_game(self) -> None:
        names = list(GAMES)
        following = names[(names.index(self.options.game) + 1) % len(names)]
        self.options = replace(self.options, game=following)
        self._search()

    def _host(self, hosting: Hosting) -> Callable[[], None]:
        def choose() -> None:
            self.choice = self.options
            if hosting is not Hosting.ALONE:
                self.choice = replace(
                    self.options,
                    hosting=hosting,
                    host="0.0.0.0",
                    port=HOST_PORT,
                    room=new_room_code(),
                    bots=2,
                    has_guests=True,
                )

        return choose

    def _join(self, room: RoomInfo) -> Callable[[], None]:
        def choose() -> None:
            if room.name or room.players:
                self._join_any(room.url)
            else:
                self.problem = f"{room.host} is private: type its code"
                self.focus = len(self.buttons()) - 1

        return choose

    def _join_typed(self) -> None:
        typed = self.typed.strip()
        is_code = len(typed.replace("-", "").replace(" ", "")) == 8 and not set(typed) & set(".:/")
        servers = {room.url.removesuffix(f"/{room.name}") for room in self.rooms}
        if typed and not is_code:
            self._join_any(typed)
        elif typed and servers:  # a code does not say which of the hosts has its room
            self._join_any(*(f"{server}/{typed}" for server in sorted(servers)))
        elif typed:
            self.problem = "Nobody is hosting nearby. From further away, type ADDRESS/CODE"

    def _join_any(self, *urls: str) -> None:
        self.choice = replace(self.options, join=urls, bots=0)


def _about(room: RoomInfo) -> str:
    if room.needs_token or not (room.name or room.players):
        return "private"
    return f"{room.players} playing"
