"""Text that is about to reach a log, an error or a screen."""

import re

from game_net.protocol.limits import TOKEN_CHARS


def printable(text: str, most_chars: int = 200) -> str:
    """A stranger's text, made safe for a log line or a font."""
    return "".join(char if char.isprintable() else " " for char in text[:most_chars]).strip()


def close_reason(text: str) -> str:
    """As much of it as a WebSocket's close frame holds."""
    return text.encode()[:123].decode(errors="ignore")


def without_queries(text: str) -> str:
    """The text without the query of any URL in it, since a query may hold a secret."""
    return re.sub(r"\?\S+", "", text)


def check_token(token: object) -> None:
    """Raise if it could not be a token, without quoting it."""
    if token is None:
        return
    if not isinstance(token, str):
        raise TypeError(f"the token must be text in quotes, not {type(token).__name__}")
    if len(token) > TOKEN_CHARS or re.search("[\ud800-\udfff]", token):
        raise ValueError(f"the token must be valid Unicode, of at most {TOKEN_CHARS:,} characters")
