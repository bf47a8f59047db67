"""Room names that are easy to read out and hard to guess.

The shape is that of RFC 8628's user codes: with no vowels and no digits, a code spells no word and
has no O to take for a 0.
"""

import re
import secrets

LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_TYPED = re.compile(rf"(?:[{LETTERS}][-\u2013\s]*){{8}}", re.IGNORECASE)


def new_room_code() -> str:
    """A room's name such as "WDJB-MJHT". It may be typed in any case, and without the dash."""
    return tidy_code("".join(secrets.choice(LETTERS) for _ in range(8)))


def is_code(room: str) -> bool:
    return _TYPED.fullmatch(room) is not None


def tidy_code(room: str) -> str:
    """A code as it was given out. Any other name is left as it is."""
    if not is_code(room):
        return room
    letters = "".join(filter(str.isalpha, room)).upper()
    return f"{letters[:4]}-{letters[4:]}"
