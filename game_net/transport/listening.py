"""Accepts a server's sockets.

asyncio's own server hides a socket until its TLS handshake is over, and floods the log when files
run out. So this has its own loop.
"""

import asyncio
import errno
import logging
import socket
import ssl
from collections.abc import Collection, Mapping

from game_net.protocol.channel import GOING_AWAY
from game_net.server.hub import Hub
from game_net.server.rooms import SHUTTING_DOWN
from game_net.transport.crowd import Crowd
from game_net.transport.handshake import ServerWire
from game_net.transport.pages import Pages
from game_net.transport.wire import CLOSING_S

log = logging.getLogger("game_net.server")

BACKLOG = 1024
RETRY_S = 0.05  # after the system could not give us a socket
REMIND_S = 60.0


def listen(host: str, port: int) -> socket.socket:
    """One family, so that "localhost" gets one port and not two; "::" takes IPv4 as well."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            socket.getaddrinfo(host or "0.0.0.0", port, family, socket.SOCK_STREAM)[0][4],
            family=family,
            backlog=BACKLOG,
            dualstack_ipv6=host == "::",
        )
    except (OSError, ValueError) as error:
        raise OSError(f"cannot listen on {host}:{port}: {_advice(error)}") from None


class Doorway:
    def __init__(
        self,
        listener: socket.socket,
        hub: Hub,
        tls: ssl.SSLContext | None,
        origins: Collection[str],
        files: Mapping[str, bytes],
    ) -> None:
        self._listener, self._hub, self._tls = listener, hub, tls
        self._loop = asyncio.get_running_loop()
        self._crowd = Crowd(hub.limits.connections)
        hub.sides.most_connections = self._crowd.most_players
        self._pages = Pages(hub, self._crowd, origins, files)
        self._wires: set[ServerWire] = set()
        self._warned_s = -REMIND_S
        listener.setblocking(False)
        self._accepting = asyncio.create_task(self._accept_all())

    async def close(self) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        self._listener.close()
        for wire in self._wires:
            wire.close(GOING_AWAY, SHUTTING_DOWN)
        if self._wires:
            await asyncio.wait([wire.gone for wire in self._wires], timeout=2 * CLOSING_S)

    async def _accept_all(self) -> None:
        while True:
            try:
                accepted, (address, *_) = await self._loop.sock_accept(self._listener)
            except ConnectionError:  # that client gave up while it waited
                continue
            except OSError as error:
                self._note_shortage(error)
                await asyncio.sleep(RETRY_S)
            else:
                self._admit(accepted, address)
                await asyncio.sleep(0)  # a dropped socket is closed, and the rooms carry on

    def _admit(self, accepted: socket.socket, address: str) -> None:
        wire = ServerWire(self._hub, self._pages, address)
        self._crowd.add(wire)
        self._wires.add(wire)
        wire.gone.add_done_callback(lambda _: self._forget(wire))
        wire.open(accepted, self._tls)

    def _forget(self, wire: ServerWire) -> None:
        self._crowd.discard(wire)
        self._wires.discard(wire)

    def _note_shortage(self, error: OSError) -> None:
        self._crowd.make_room()
        if self._loop.time() - self._warned_s >= REMIND_S:
            self._warned_s = self._loop.time()
            log.warning("cannot accept connections (%s): raise the limit on open files", error)


def _advice(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.EADDRINUSE:
        return "the port is already in use. Stop the other server or choose another port"
    if code == errno.EACCES:
        return "permission denied. Choose another port, above 1023"
    if code == errno.EADDRNOTAVAIL or isinstance(error, socket.gaierror | ValueError):
        return "that is not an address of this machine. Use 0.0.0.0 to let others join"
    return str(error)
