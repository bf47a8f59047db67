"""Getting online: a server if we host, the player's session on a link of their choice, and bots."""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from demo_game.games import Bot, Offer
from demo_game.options import CAN_ANNOUNCE, Hosting, Options
from game_net import Server, Session, SessionError, Site, SteadyClock
from game_net.testing import PRESETS, LagProxy, Link

LINKS = {"direct": Link(), **PRESETS}
BOT_NAMES = ("Ada", "Bolt", "Cog", "Dot", "Echo", "Flux", "Gizmo", "Hex")
BOT_HZ = 30  # half the frames of a player, for half the work


@dataclass
class Network:
    session: Session
    url: str
    """Where others can join."""
    proxy: LagProxy | None
    link: str
    code: str = ""
    page: str = ""
    """The link for friends who have only a browser."""

    @property
    def invitation(self) -> str:
        where = f"Send a friend {self.page}" if self.page else f"Join at {self.url}"
        return f"Code: {self.code}      {where}" if self.code else where

    def set_link(self, name: str) -> None:
        if self.proxy:
            self.link, self.proxy.link = name, LINKS[name]

    def cut(self) -> None:
        if self.proxy:
            self.proxy.cut()


@contextmanager
def go_online(offer: Offer, options: Options) -> Iterator[Network]:
    """Everything that this starts is stopped on the way out, last first."""
    with ExitStack() as stack:
        page = ""
        if options.join:
            own_url = _first_that_answers(options)
            url = own_url.partition("?")[0]  # it goes on the screen, and a query may be secret
        else:
            server = _start_server(offer, options)
            stack.callback(server.close, "the host has left the game")
            url = own_url = f"{server.url}/{options.room}".rstrip("/")
            page = server.link(options.room) if options.has_guests else ""
            if options.host == "0.0.0.0":
                own_url = f"ws://127.0.0.1:{server.port}/{options.room}"

        # The proxy is what lets keys change the link. It also hides the host name, which a
        # wss:// server's front end often needs, so there it is used only on request.
        # A browser cannot run one.
        link, proxy = options.link or "direct", None
        if sys.platform != "emscripten" and (options.link or not own_url.startswith("wss:")):
            proxy = stack.enter_context(LagProxy(own_url, LINKS[link]))

        session = Session(
            proxy.url if proxy else own_url, name=options.name, game=offer.game, token=options.token
        )
        stack.enter_context(session).wait_synced(timeout_s=10)
        if options.bots:
            stack.enter_context(_bots(offer, own_url, options.bots, options.token))
        yield Network(session, url, proxy, link, options.room, page)


def _start_server(offer: Offer, options: Options) -> Server:
    is_announced = CAN_ANNOUNCE and options.hosting is not Hosting.ALONE
    script, site = Path(__file__).with_name("in_browser.py"), None
    if options.has_guests:
        site = Site(script, runtime=options.runtime, arguments=[options.game], title=offer.title)
    return Server(
        options.host,
        options.port,
        game=offer.game,
        token=options.token,
        options={"listed": options.hosting is Hosting.LISTED},
        announce=f"{options.name or socket.gethostname()}'s game" if is_announced else None,
        web=site,
    ).start()


def _first_that_answers(options: Options) -> str:
    """Reach a server directly, as behind the proxy every failure looks alike. Returns its URL."""

    def reach(url: str) -> str:
        # Only a visit shows whether a room is there. Without the game, it puts no ship in it.
        must_exist = options.has_menu and "/" in url.removeprefix("ws://")
        with Session(url, token=options.token, clock_only=not must_exist, create=False) as session:
            session.wait_synced(timeout_s=4)
            return session.url

    for url in options.join[:-1]:
        with suppress(SessionError):
            return reach(url)
    return reach(options.join[-1])


@contextmanager
def _bots(offer: Offer, url: str, count: int, token: str | None) -> Iterator[None]:
    """Bots are players like any other. They have a thread, to play on while the window is held."""
    bots: dict[Session, Bot] = {}
    stopping = threading.Event()

    def play() -> None:
        controls = dict.fromkeys(bots, offer.game.Input())
        while not stopping.wait(1 / BOT_HZ):
            for session, brain in bots.items():
                session.update()
                controls[session] = brain.think(session.play(controls[session]))

    with ExitStack() as stack:
        for number in range(count):
            name = f"{BOT_NAMES[number % len(BOT_NAMES)]} (bot)"
            session = Session(url, SteadyClock(), name=name, game=offer.game, token=token)
            bots[stack.enter_context(session)] = offer.bot(number, BOT_HZ)
        thread = threading.Thread(target=play, name="bots", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stopping.set)
        yield
