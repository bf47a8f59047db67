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
    from game_net.clock.local import LocalClock
    from game_net.clock.pinger import Pinger
    from game_net.clock.sample import ClockSample
    from game_net.clock.steady import SteadyClock
    from game_net.clock.sync import ClockSync
    from game_net.game.game import Axis, Game, Scene
    from game_net.hosting import Server
    from game_net.server.limits import Limits
    from game_net.session import Session
    from game_net.smoothing.effects import once
    from game_net.smoothing.fixed_step import FixedStep
    from game_net.smoothing.interpolator import Interpolator
    from game_net.smoothing.reconciler import Reconciler
    from game_net.state.blend import Blend

# Each name is imported on first use, so that the helpers alone never load asyncio.
_HOMES = {
    "client.events": "ClockJump Connected Disconnected Event GameEvent Joined Left Message Synced "
    "SessionLost NotSyncedError OutboxFullError SessionError",
    "session": "Session",
    "clock.pinger": "Pinger",
    "clock.sample": "ClockSample",
    "clock.steady": "SteadyClock",
    "clock.sync": "ClockSync",
    "clock.local": "LocalClock",
    "state.blend": "Blend",
    "smoothing.effects": "once",
    "smoothing.fixed_step": "FixedStep",
    "game.game": "Axis Game Scene",
    "smoothing.interpolator": "Interpolator",
    "smoothing.reconciler": "Reconciler",
    "server.limits": "Limits",
    "hosting": "Server",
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
