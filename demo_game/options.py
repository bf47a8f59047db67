"""The command line."""

import argparse
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from game_net.testing import PRESETS

HOST_PORT = 8765  # the port that an address without one means
MOST_BOTS = 15
CAN_ANNOUNCE = find_spec("zeroconf") is not None


class Hosting(Enum):
    """How the menu's host is found."""

    ALONE = auto()
    LISTED = auto()
    BY_CODE = auto()


@dataclass(frozen=True)
class Options:
    game: str
    join: tuple[str, ...]
    """The addresses to try, or none to host."""
    host: str
    port: int
    token: str | None
    name: str
    bots: int
    link: str | None
    headless: bool
    seconds: float
    screenshot: Path | None
    runtime: Path | None
    has_menu: bool
    hosting: Hosting = Hosting.ALONE
    room: str = ""
    has_guests: bool = False


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # It quotes what it did not understand, which may hold a password or a URL's query.
        message = re.sub(r"\?\S+|(?<=unrecognized arguments): .*", "", message)
        self.exit(2, f"demo_game: {message} (see --help)\n")  # one line, without the usage


def parse_options(arguments: Sequence[str] | None = None) -> Options:
    parser = _Parser(prog="python -m demo_game", description="The demo games of game_net.")
    add = parser.add_argument
    add("--game", type=str.lower, choices=["arena", "ball"], default="arena", help="default: arena")
    add("--join", metavar="URL", help="play on someone else's server")
    add("--host", metavar="ADDRESS", nargs="?", const="0.0.0.0", help="let other machines join")
    add("--port", type=int, help=f"default: {HOST_PORT} with --host, otherwise any free one")
    password = os.environ.get("GAME_NET_TOKEN")
    add("--token", default=password, help="the server's password. Safer: set $GAME_NET_TOKEN")
    add("--runtime", metavar="DIR", type=Path, help="a Pyodide for the web page to carry")
    add("--name", default="", help="your name on the scoreboard")
    add("--bots", metavar="N", type=int, help="default: 3, or 0 with --join")
    add("--link", type=str.lower, choices=list(PRESETS), help="start on a simulated link")
    add("--headless", action="store_true", help="no window or sound, and a bot plays for you")
    add("--seconds", metavar="N", type=float, default=math.inf, help="quit after this long")
    add("--screenshot", metavar="FILE", type=Path, help="save the last frame, as .png or .jpg")
    given = parser.parse_args(arguments)
    decisive = ("join", "host", "port", "bots", "link", "headless", "seconds")
    given.has_menu = all(getattr(given, name) == parser.get_default(name) for name in decisive)

    if given.join is not None and (given.host is not None or given.port is not None):
        parser.error("--host and --port are for hosting. With --join, the port goes in the URL")
    if given.bots is None:
        given.bots = 3 if given.join is None else 0
    if not 0 <= given.bots <= MOST_BOTS:
        parser.error(f"--bots must be from 0 to {MOST_BOTS}")
    if not given.seconds > 0:
        parser.error("--seconds must be above 0")
    if given.screenshot and not given.screenshot.parent.is_dir():
        parser.error(f"--screenshot: there is no folder {given.screenshot.parent}")
    if given.screenshot and given.screenshot.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        parser.error("--screenshot must end in .png or .jpg")
    given.has_guests = given.host is not None
    if given.port is None:
        given.port = HOST_PORT if given.host else 0
    given.host = given.host or "127.0.0.1"
    given.join = () if given.join is None else (given.join,)
    return Options(**vars(given))
