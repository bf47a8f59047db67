"""What every TCP connection of ours needs, whatever it carries."""

import asyncio
import contextlib
import socket
import ssl
from functools import cache

NEXT_ADDRESS_S = 0.1  # Windows takes 2 s to refuse `::1`, which is the first address of `localhost`


def send_at_once(transport: asyncio.BaseTransport) -> None:
    """Turn off Nagle's algorithm. asyncio misses most sockets on Windows and macOS."""
    with contextlib.suppress(OSError):  # the other end has gone already
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@cache
def system_trust() -> ssl.SSLContext:
    """Python's own store can be empty, as python.org's is on macOS."""
    import truststore  # only wss:// needs it

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def address_on_network() -> str:
    """The one that this machine would send from, which on a PC with several is the real one."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("224.0.0.251", 9))  # it only looks up a route: nothing is sent
        except OSError:
            return "127.0.0.1"
        return str(probe.getsockname()[0])
