"""What the library raises."""


class SessionError(ConnectionError):
    """The session could not connect, or is over."""


class NotSyncedError(RuntimeError):
    """The server's time is not known yet."""


class OutboxFullError(RuntimeError):
    """Too much is waiting to be sent. This message was not queued; the earlier ones still are."""


class NotInBrowserError(RuntimeError):
    """This needs something that a web page lacks."""


class Refused(Exception):
    """Raise it in a game's `command` or `join`, with a reason that is fit for the player."""


class ProtocolError(ValueError):
    """The other end sent something that the protocol does not allow."""
