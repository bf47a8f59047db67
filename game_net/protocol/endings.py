"""The ways in which a session can be over."""

from enum import StrEnum, auto

from game_net.errors import ProtocolError


class Ending(StrEnum):
    """`session.ending`, for a game to branch on. `session.problem` says it in words."""

    CLOSED = auto()  # by this game itself
    HOST_LEFT = auto()
    MATCH_OVER = auto()
    KICKED = auto()
    TURNED_AWAY = auto()  # by the game's `join`
    REPLACED = auto()  # by another session with the same identity
    NO_SUCH_ROOM = auto()
    FULL = auto()
    WRONG_TOKEN = auto()
    WRONG_VERSION = auto()  # of the game, or of game-net
    WRONG_ADDRESS = auto()
    GAME_FAILED = auto()
    FAULT = auto()  # one end broke the protocol or a limit


class Rejection(ProtocolError):
    """The other end may not go on, for a reason that has an `Ending` of its own."""

    def __init__(self, ending: Ending, reason: str) -> None:
        super().__init__(reason)
        self.ending = ending


def ending_of(error: ProtocolError) -> Ending:
    return error.ending if isinstance(error, Rejection) else Ending.FAULT


def ending_named(code: str) -> Ending:
    """A later server may have codes that we lack."""
    return next((ending for ending in Ending if ending == code), Ending.FAULT)
