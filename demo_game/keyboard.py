"""Keys and mouse: a player's controls, and the switches that show what the netcode does."""

from dataclasses import dataclass

import pygame

from demo_game.grid import Point, angle_to
from demo_game.network import LINKS, Network
from demo_game.state import Controls, Ship

LINK_KEYS = {pygame.K_1 + index: name for index, name in enumerate(LINKS)}


@dataclass
class Switches:
    predict: bool = True
    interpolate: bool = True
    compensate: bool = True
    ghost: bool = True
    graphs: bool = False
    sound: bool = True


SWITCH_KEYS = {
    pygame.K_p: ("predict", "Prediction"),
    pygame.K_i: ("interpolate", "Interpolation"),
    pygame.K_l: ("compensate", "Lag compensation"),
    pygame.K_g: ("ghost", "Server's ghost"),
    pygame.K_F3: ("graphs", "Network graphs"),
    pygame.K_m: ("sound", "Sound"),
}


class Keyboard:
    def __init__(self, network: Network) -> None:
        self.switches = Switches()
        self.quit = False
        self._network = network
        self._keys: set[int] = set()
        self._buttons: set[int] = set()

    def poll(self) -> None:
        """Call once a frame."""
        # A press that is over before this frame shows only as an event, so events count too.
        self._keys.clear()
        self._buttons.clear()
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.quit = True
            elif event.type == pygame.MOUSEBUTTONDOWN:
                self._buttons.add(event.button)
            elif event.type == pygame.KEYDOWN:
                self._keys.add(event.key)
                self._command(event.key)

    def down(self, *any_of: int) -> bool:
        held = pygame.key.get_pressed()
        return any(held[key] or key in self._keys for key in any_of)

    def direction(self) -> tuple[int, int]:
        return (
            self.down(pygame.K_d, pygame.K_RIGHT) - self.down(pygame.K_a, pygame.K_LEFT),
            self.down(pygame.K_s, pygame.K_DOWN) - self.down(pygame.K_w, pygame.K_UP),
        )

    def read(self, me: Ship | None, mouse: Point) -> Controls:
        """Polls, and gives the arena's input."""
        self.poll()
        dx, dy = self.direction()
        return Controls(
            dx=dx,
            dy=dy,
            aim=angle_to(me.position, mouse) if me else None,
            fire=pygame.BUTTON_LEFT in self._buttons or pygame.mouse.get_pressed()[0],
            dash=pygame.BUTTON_RIGHT in self._buttons or self.down(pygame.K_SPACE),
            compensate=self.switches.compensate,
        )

    def _command(self, key: int) -> None:
        if key == pygame.K_ESCAPE:
            self.quit = True
        elif key == pygame.K_x:
            self._network.cut()
        elif key in LINK_KEYS:
            self._network.set_link(LINK_KEYS[key])
        elif key in SWITCH_KEYS:
            name, _ = SWITCH_KEYS[key]
            setattr(self.switches, name, not getattr(self.switches, name))
            if replica := self._network.session.replica:
                replica.predict = self.switches.predict
                replica.interpolate = self.switches.interpolate
