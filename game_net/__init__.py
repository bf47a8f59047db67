"""Take a pygame game online: a shared clock, instant local movement and smooth remote players."""

from importlib import import_module

TYPE_CHECKING = False  # as `typing` has it, without the time that importing that takes
if TYPE_CHECKING:
    from game_net.client.events import (
        ClockJump,
        Connected,
        Disconnected,
        Event,
        GameEvent,
        Joined,
        Left,
        Message,
        NotSyncedError,
        OutboxFullError,
        SessionError,
        SessionLost,
        Synced,
    )
    from game_net.client.session import Session
    from game_net.clock.pinger import Pinger
    from game_net.clock.sample import ClockSample
    from game_net.clock.steady import SteadyClock
    from game_net.clock.sync import ClockSync
    from game_net.engines.local_clock import LocalClock
    from game_net.netcode.blend import Blend
    from game_net.netcode.effects import once
    from game_net.netcode.fixed_step import FixedStep
    from game_net.netcode.game import Axis, Game, Scene
    from game_net.netcode.interpolator import Interpolator
    from game_net.netcode.reconciler import Reconciler
    from game_net.server.limits import Limits
    from game_net.server.server import Server

# Each name is imported on first use, so that the helpers alone never load asyncio.
_HOMES = {
    "client.events": "ClockJump Connected Disconnected Event GameEvent Joined Left Message Synced "
    "SessionLost NotSyncedError OutboxFullError SessionError",
    "client.session": "Session",
    "clock.pinger": "Pinger",
    "clock.sample": "ClockSample",
    "clock.steady": "SteadyClock",
    "clock.sync": "ClockSync",
    "engines.local_clock": "LocalClock",
    "netcode.blend": "Blend",
    "netcode.effects": "once",
    "netcode.fixed_step": "FixedStep",
    "netcode.game": "Axis Game Scene",
    "netcode.interpolator": "Interpolator",
    "netcode.reconciler": "Reconciler",
    "server.limits": "Limits",
    "server.server": "Server",
}

__all__ = [
    "Axis", "Blend", "ClockJump", "ClockSample", "ClockSync", "Connected", "Disconnected",
    "Event", "FixedStep", "Game", "GameEvent", "Interpolator", "Joined", "Left", "Limits",
    "LocalClock", "Message", "NotSyncedError", "OutboxFullError", "Pinger", "Reconciler", "Scene",
    "Server", "Session", "SessionError", "SessionLost", "SteadyClock", "Synced", "once",
]  # fmt: skip

if not TYPE_CHECKING:  # a type checker must still catch misspelt names

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"game_net.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'game_net' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
