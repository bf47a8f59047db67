"""`Server`: a hub on real sockets."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from ssl import SSLContext
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from game_net.clock.steady import SteadyClock
from game_net.game.game import BaseGame
from game_net.game.rules import rules_of
from game_net.protocol.endings import Ending
from game_net.protocol.messages import Farewell
from game_net.server.hub import Hub
from game_net.server.limits import Limits
from game_net.server.policy import Authenticate, Policy
from game_net.server.turns import Turns
from game_net.transport import nearby
from game_net.transport.background import Background, BatchingSelector, call_later
from game_net.transport.tcp import address_on_network

if TYPE_CHECKING:
    from game_net.web.site import Site


class Server:
    """Answers pings, relays messages within each room, and runs a `Game` there if given one.

    Use `with Server() as server` (or `start()` and `close()`) to serve in the background of a
    game, and `async with` or `await server.serve_forever()` in an asyncio program.

    - `port` 0 picks a free one. Only this machine can join unless `host` is, say, "0.0.0.0".
    - `now` gives the shared time in ms: by default Unix time at the start, advanced steadily.
    - `token` is a shared secret, and `authenticate(token, name, room)` a quick check of your own.
    - `origins` are the web pages that may connect, such as "https://example.org", or "*".
    - `options` become `self.options` in each room's game.
    - `announce` is a name under which others on the same network find it in a `RoomList`.
    - `web` is a script to serve as a web page, at `link`.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = 0,
        now: Callable[[], float] | None = None,
        *,
        game: type[BaseGame] | None = None,
        token: str | None = None,
        authenticate: Authenticate | None = None,
        ssl: SSLContext | None = None,
        origins: Iterable[str] = (),
        limits: Limits | None = None,
        options: Mapping[str, Any] | None = None,
        announce: str | None = None,
        web: "str | os.PathLike[str] | Site | None" = None,
    ) -> None:
        if not isinstance(host, str):
            raise TypeError(
                f"the first argument is the host: write port=... or game=... for {host!r}"
            )
        if not (isinstance(port, int) and 0 <= port <= 65535):
            raise ValueError(f"the port must be a number from 0 to 65535, not {port!r}")
        if not (now is None or callable(now)):
            raise TypeError("the third argument is a clock: give the others by name, as in token=")
        self.host, self.port = host.strip().strip("[]"), port
        self.now = now or SteadyClock(time.time() * 1000).now
        if announce is not None:
            _check_announcement(announce, self.host, ssl)
        given_options = {} if options is None else options
        self._policy = Policy(game, token, authenticate, limits or Limits(), given_options)
        self._announce, self._web = announce, web
        self._farewell: Farewell | None = None
        self._ssl = ssl
        given = [origins] if isinstance(origins, str) else origins
        self._origins = {origin.strip().rstrip("/").lower() for origin in given}
        self._background: Background | None = None

    @property
    def url(self) -> str:
        """What to give `Session`."""
        if not self.port:
            raise RuntimeError("the server has no port yet: call start(), or use `with Server()`")
        host = address_on_network() if self.host in ("0.0.0.0", "::", "") else self.host
        return f"ws{'s' if self._ssl else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def link(self, room: str = "") -> str:
        """What to open in a browser, for a server that was given `web`."""
        if self._web is None:
            raise RuntimeError('this server has no page: make it with web="your_game.py"')
        return f"http{self.url.removeprefix('ws')}/" + (f"?room={quote(room)}" if room else "")

    @property
    def is_running(self) -> bool:
        """Whether it is serving in the background."""
        return self._background is not None and self._background.is_running

    def start(self) -> Self:
        """Serve in the background. Returns once clients can connect."""
        if self._background is None:
            background = Background("game-net server", BatchingSelector)
            background.start_serving(partial(self._serving, is_dedicated=False))
            self._background = background
        return self

    def close(self, reason: str | None = None) -> None:
        """Stop, once the players have the messages that the server has taken for them.

        With a `reason`, their sessions end with it. Without, they wait for a restart.
        """
        self._farewell = None if reason is None else Farewell(Ending.HOST_LEFT, str(reason))
        background, self._background = self._background, None
        if background:
            background.stop()

    async def serve_forever(self) -> None:
        async with self:
            await asyncio.Future()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        self._service = self._serving(is_dedicated=True)
        await self._service.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._service.__aexit__(None, None, None)

    @asynccontextmanager
    async def _serving(self, *, is_dedicated: bool) -> AsyncIterator[None]:
        # These are not imported until now, since a browser has no `websockets`.
        from game_net.transport.listening import Doorway, listen

        files = self._page_files()
        listener = listen(self.host, self.port)
        address, self.port = listener.getsockname()[:2]
        later = partial(call_later, asyncio.get_running_loop())
        policy = replace(self._policy, is_dedicated=is_dedicated, is_announced=bool(self._announce))
        self._hub = Hub(policy, Turns(self.now, SteadyClock().now, later))
        self._doorway = Doorway(listener, self._hub, self._ssl, self._origins, files)
        announcing = asyncio.create_task(self._keep_announcing(address))
        yield
        announcing.cancel()
        stopped = asyncio.Event()
        self._hub.stop(stopped.set, self._farewell)
        try:
            await stopped.wait()
        finally:
            await self._doorway.close()
            await asyncio.wait([announcing])

    def _page_files(self) -> dict[str, bytes]:
        from game_net.web.site import Site

        if self._web is None:
            return {}
        site = self._web if isinstance(self._web, Site) else Site(self._web)
        site.check_is_without(self._policy.token)
        return site.files

    async def _keep_announcing(self, address: str) -> None:
        policy, id = self._policy, self._hub.rooms.server_id
        game = rules_of(policy.game).fingerprint if policy.game else ""
        if self._announce:
            await nearby.announce(self._announce, game, policy.needs_token, address, self.port, id)


def _check_announcement(name: object, host: str, tls: SSLContext | None) -> None:
    if not (isinstance(name, str) and name.strip()):
        raise TypeError('announce is the name that friends will see, such as "Ann\'s game"')
    if host in ("127.0.0.1", "localhost") or ":" in host:
        raise ValueError(f'nobody could join an announced server on {host}: use host="0.0.0.0"')
    if tls:
        raise ValueError("an announced server is joined by its IP address, so it cannot have ssl=")
    nearby.check_installed()
