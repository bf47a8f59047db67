"""What a server runs, and for whom."""

import hmac
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from game_net.game.game import BaseGame
from game_net.game.rules import rules_of
from game_net.protocol.endings import Ending, Rejection
from game_net.protocol.text import check_token, printable
from game_net.server.limits import Limits
from game_net.state.copying import copy_state

log = logging.getLogger("game_net.server")

Authenticate = Callable[[str | None, str, str], bool]
"""Given a client's token, name and room, says whether they may join."""


@dataclass(frozen=True)
class Policy:
    game: type[BaseGame] | None = None
    token: str | None = field(default=None, repr=False)
    authenticate: Authenticate | None = None
    limits: Limits = field(default_factory=Limits)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    is_dedicated: bool = True
    """False for a server inside a player's game, which nobody is going to restart."""
    is_announced: bool = False

    def __post_init__(self) -> None:
        if self.game is not None:
            rules_of(self.game)  # a mistake in the class is reported now, not at the first join
        if not isinstance(self.options, Mapping):
            raise TypeError("options must be a dict, as in options={'decks': 2}")
        try:
            copy_state(dict(self.options))
        except TypeError as error:
            raise TypeError(f"each room gets a copy of the options, but: {error}") from None
        check_token(self.token)
        if self.token == "":
            raise ValueError("the token is empty: give a real one, or none to let anyone in")
        if not (self.authenticate is None or callable(self.authenticate)):
            raise TypeError("authenticate must be a function of a token, a name and a room")

    @property
    def needs_token(self) -> bool:
        return bool(self.token or self.authenticate)

    def check_access(self, token: str | None, name: str, room: str) -> None:
        if self.token and not hmac.compare_digest((token or "").encode(), self.token.encode()):
            raise Rejection(
                Ending.WRONG_TOKEN, "the token is wrong or missing: ask the host for it"
            )
        try:
            # Only True lets them in: an `async def` hook would return something truthy for anyone.
            allowed = self.authenticate is None or self.authenticate(token, name, room) is True
        except Exception as error:
            log.error("the authenticate hook failed with %s", _without_its_message(error))
            allowed = False
        if not allowed:
            raise Rejection(
                Ending.WRONG_TOKEN, "the server did not accept this player's token or name"
            )

    def check_game(self, fingerprint: str | None) -> None:
        served = rules_of(self.game).fingerprint if self.game else "no game"
        if fingerprint is not None and fingerprint != served:
            advice = "you need the same version as the host" if self.game else "it needs game="
            raise Rejection(
                Ending.WRONG_VERSION,
                f"the server runs {served}, not {printable(fingerprint, 30)}: {advice}",
            )


def _without_its_message(error: Exception) -> str:
    """What was raised and where. A message, such as a KeyError's, may quote the token."""
    places = (
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in traceback.walk_tb(error.__traceback__)
    )
    return "\n".join([f"{type(error).__name__} (its message may quote the token)", *places])
