"""Announcing a server to its own network, and hearing of others, by multicast DNS."""

import asyncio
import ipaddress
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

from game_net.protocol.text import printable
from game_net.transport.background import Background

SERVICE = "_game-net._tcp.local."
NAME_CHARS = 48  # so that it fits a DNS text record in any script
MOST_HOSTS, MOST_ADDRESSES = 64, 8
DETAILS_MS = 3000


class Neighbour(NamedTuple):
    name: str
    game: str
    needs_token: bool
    urls: tuple[str, ...]


def check_installed() -> None:
    if find_spec("zeroconf") is None:
        raise ModuleNotFoundError("games on the same network need: pip install game-net[nearby]")


async def announce(name: str, game: str, needs_token: bool, host: str, port: int, id: str) -> None:
    """Until cancelled. `host` is the IPv4 address that the server listens on."""
    import ifaddr  # these take a while to import, and are an extra
    from zeroconf import InterfaceChoice, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    own = [ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips]
    every_address = [ip for ip in own if isinstance(ip, str) and not ip.startswith("127.")]
    is_everywhere = ipaddress.ip_address(host).is_unspecified
    service = ServiceInfo(
        SERVICE,
        f"{id}.{SERVICE}",
        port=port,
        server=f"{id}.local.",
        parsed_addresses=(every_address or ["127.0.0.1"]) if is_everywhere else [host],
        properties={"name": name[:NAME_CHARS], "game": game, "token": str(int(needs_token))},
    )
    async with AsyncZeroconf(InterfaceChoice.All if is_everywhere else [host]) as network:
        # The id is random, so there is no need to wait and see whether it is taken.
        await network.async_register_service(service, cooperating_responders=True)
        await asyncio.Future()


class Search:
    """Calls `on_change` with every host that is known, on a thread of its own."""

    def __init__(self, on_change: Callable[[set[Neighbour]], None]) -> None:
        self._on_change, self._background = on_change, Background("game-net search")
        check_installed()
        self._hosts: dict[str, Neighbour] = {}
        self.stop = self._background.stop

    def start(self) -> None:
        self._background.start(self._run)

    async def _run(self, stopping: asyncio.Event) -> None:
        from zeroconf import ServiceStateChange
        from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

        async def look_at(name: str, change: ServiceStateChange) -> None:
            self._hosts.pop(name, None)
            if change is not ServiceStateChange.Removed and len(self._hosts) < MOST_HOSTS:
                found = await network.async_get_service_info(SERVICE, name, DETAILS_MS)
                if found:
                    self._hosts[name] = _neighbour_from(found)
            self._on_change(set(self._hosts.values()))

        def changed(name: str, state_change: ServiceStateChange, **_: object) -> None:
            looks.add(look := asyncio.create_task(look_at(name, state_change)))
            look.add_done_callback(looks.discard)

        looks: set[asyncio.Task[None]] = set()
        self._on_change(set())
        async with (
            AsyncZeroconf() as network,
            AsyncServiceBrowser(network.zeroconf, SERVICE, handlers=[changed]),
        ):
            await stopping.wait()


def _neighbour_from(service: Any) -> Neighbour:
    said = {key: printable(value or "") for key, value in service.decoded_properties.items()}
    addresses = [each for each in service.parsed_addresses() if ":" not in each][:MOST_ADDRESSES]
    urls = tuple(f"ws://{address}:{service.port}" for address in sorted(addresses))
    return Neighbour(said.get("name", ""), said.get("game", ""), said.get("token") == "1", urls)
