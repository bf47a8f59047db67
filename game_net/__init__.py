"""Take a pygame game online: a shared clock, instant local movement and smooth remote players."""

TYPE_CHECKING = False  # as `typing` has it, without the time that importing that takes
if TYPE_CHECKING:
    from game_net.client.enquiry import RoomInfo
    from game_net.client.events import (
        Away,
        Back,
        ClockJump,
        CommandRefused,
        Connected,
        Disconnected,
        Event,
        GameEvent,
        Joined,
        Left,
        Message,
        SessionLost,
        Synced,
    )
    from game_net.clock.local import LocalClock
    from game_net.clock.pinger import Pinger
    from game_net.clock.sample import ClockSample
    from game_net.clock.steady import SteadyClock
    from game_net.clock.sync import ClockSync
    from game_net.clock.timeline import Timeline
    from game_net.errors import NotSyncedError, OutboxFullError, Refused, SessionError
    from game_net.game.game import Around, Axis, Delta, Game, Scene
    from game_net.game.rollback import RollbackGame
    from game_net.hosting import Server
    from game_net.protocol.codes import new_room_code
    from game_net.protocol.endings import Ending
    from game_net.room_list import RoomList, list_rooms
    from game_net.server.limits import Limits
    from game_net.session import Session
    from game_net.smoothing.effects import once
    from game_net.smoothing.fixed_step import FixedStep
    from game_net.smoothing.interpolator import Interpolator
    from game_net.smoothing.reconciler import Reconciler
    from game_net.state.blend import Blend
    from game_net.state.privacy import Private
    from game_net.web.site import Site

__all__ = [
    "Around", "Away", "Axis", "Back", "Blend", "ClockJump", "ClockSample", "ClockSync",
    "CommandRefused", "Connected", "Delta", "Disconnected", "Ending", "Event", "FixedStep", "Game",
    "GameEvent", "Interpolator", "Joined", "Left", "Limits", "LocalClock", "Message",
    "NotSyncedError", "OutboxFullError", "Pinger", "Private", "Reconciler", "Refused",
    "RollbackGame", "RoomInfo", "RoomList", "Scene", "Server", "Session", "SessionError",
    "SessionLost", "Site", "SteadyClock", "Synced", "Timeline", "list_rooms",
    "new_room_code", "once",
]  # fmt: skip

if not TYPE_CHECKING:  # a type checker must still catch misspelt names

    def __getattr__(name: str) -> object:
        # Each name is imported on first use, so that the helpers alone never load asyncio. These
        # are real import statements because Nuitka finds no other kind.
        match name:
            case "ClockSample":
                import game_net.clock.sample as home
            case "ClockSync":
                import game_net.clock.sync as home
            case "LocalClock":
                import game_net.clock.local as home
            case "Timeline":
                import game_net.clock.timeline as home
            case "Pinger":
                import game_net.clock.pinger as home
            case "SteadyClock":
                import game_net.clock.steady as home
            case "Blend":
                import game_net.state.blend as home
            case "FixedStep":
                import game_net.smoothing.fixed_step as home
            case "Interpolator":
                import game_net.smoothing.interpolator as home
            case "Reconciler":
                import game_net.smoothing.reconciler as home
            case "once":
                import game_net.smoothing.effects as home
            case "RollbackGame":
                import game_net.game.rollback as home
            case "Around" | "Axis" | "Delta" | "Game" | "Scene":
                import game_net.game.game as home
            case "Session":
                import game_net.session as home
            case "RoomInfo":
                import game_net.client.enquiry as home
            case "RoomList" | "list_rooms":
                import game_net.room_list as home
            case "new_room_code":
                import game_net.protocol.codes as home
            case "Ending":
                import game_net.protocol.endings as home
            case "Site":
                import game_net.web.site as home
            case "Private":
                import game_net.state.privacy as home
            case "Server":
                import game_net.hosting as home
            case "Limits":
                import game_net.server.limits as home
            case "NotSyncedError" | "OutboxFullError" | "Refused" | "SessionError":
                import game_net.errors as home
            case _ if name in __all__:
                import game_net.client.events as home
            case _:
                raise AttributeError(f"module 'game_net' has no attribute {name!r}")
        globals()[name] = getattr(home, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
