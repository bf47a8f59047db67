"""`Server`: a hub on real sockets."""

import asyncio
import errno
import socket
import time
from collections.abc import Callable, Iterable
from ssl import SSLContext
from typing import Self

from game_net.clock.steady import SteadyClock
from game_net.game.game import Game
from game_net.protocol.link import GOING_AWAY
from game_net.server.hub import SHUTTING_DOWN, Authenticate, Hub, Policy
from game_net.server.limits import Limits
from game_net.transport.background import Background
from game_net.transport.handshake import ServerWire
from game_net.transport.wire import CLOSING_S


class Server:
    """Answers pings, relays messages within each room, and runs a `Game` there if given one.

    Use `with Server() as server` (or `start()` and `close()`) to serve in the background of a
    game, and `async with` or `await server.serve_forever()` in an asyncio program.

    - `port` 0 picks a free one. Only this machine can join unless `host` is, say, "0.0.0.0".
    - `now` gives the shared time in ms: by default Unix time at the start, advanced steadily.
    - `token` is a shared secret, and `authenticate(token, name, room)` a quick check of your own.
    - `origins` are the web pages that may connect, such as "https://example.org", or "*".
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = 0,
        now: Callable[[], float] | None = None,
        *,
        game: type[Game] | None = None,
        token: str | None = None,
        authenticate: Authenticate | None = None,
        ssl: SSLContext | None = None,
        origins: Iterable[str] = (),
        limits: Limits | None = None,
    ) -> None:
        if not isinstance(host, str):
            raise TypeError(
                f"the first argument is the host: write port=... or game=... for {host!r}"
            )
        if not (isinstance(port, int) and 0 <= port <= 65535):
            raise ValueError(f"the port must be a number from 0 to 65535, not {port!r}")
        self.host, self.port = host.strip().strip("[]"), port
        self.now = now or SteadyClock(time.time() * 1000).now
        self._policy = Policy(game, token, authenticate, limits or Limits())
        self._ssl = ssl
        given = [origins] if isinstance(origins, str) else origins
        self._origins = {origin.strip().rstrip("/").lower() for origin in given}
        self._wires: set[ServerWire] = set()
        self._background: Background | None = None

    @property
    def url(self) -> str:
        """What to give `Session`."""
        if not self.port:
            raise RuntimeError("the server has no port yet: call start(), or use `with Server()`")
        host = _name_on_network() if self.host in ("0.0.0.0", "::", "") else self.host
        return f"ws{'s' if self._ssl else ''}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def start(self) -> Self:
        """Serve in the background. Returns once clients can connect."""
        if self._background is None:
            background = Background("game-net server")
            background.start_serving(lambda: self)
            self._background = background
        return self

    def close(self) -> None:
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
        loop = asyncio.get_running_loop()
        self._hub = Hub(
            self._policy, self.now, SteadyClock().now, lambda ms, do: loop.call_later(ms / 1000, do)
        )
        try:
            self._listener = await loop.create_server(
                lambda: ServerWire(self._hub, self._wires, self._origins),
                self.host or "0.0.0.0",
                self.port,
                # One family, so that "localhost" gets one port and not two.
                family=socket.AF_INET6 if ":" in self.host else socket.AF_INET,
                backlog=1024,
                ssl=self._ssl,
                ssl_handshake_timeout=self._hub.limits.hello_s if self._ssl else None,
            )
        except OSError as error:
            self._hub.stop()
            raise OSError(f"cannot listen on {self.host}:{self.port}: {_advice(error)}") from None
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        self._hub.stop()
        await asyncio.sleep(0)  # a socket accepted just now becomes a wire
        for wire in list(self._wires):
            wire.close(GOING_AWAY, SHUTTING_DOWN)
        if self._wires:
            await asyncio.wait([wire.gone for wire in self._wires], timeout=2 * CLOSING_S)


def _advice(error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return "the port is already in use. Stop the other server or choose another port"
    if error.errno == errno.EACCES:
        return "permission denied. Choose a port above 1023"
    if error.errno == errno.EADDRNOTAVAIL or isinstance(error, socket.gaierror):
        return "that is not an address of this machine. Use 0.0.0.0 to let others join"
    return str(error)


def _name_on_network() -> str:
    name = socket.gethostname()
    try:
        addresses = socket.gethostbyname_ex(name)[2]
    except OSError:
        return "127.0.0.1"
    return next((address for address in addresses if not address.startswith("127.")), name)
