"""Why players were sent away, for those who had no connection to hear it on."""

from game_net.protocol.endings import Rejection, ending_named
from game_net.protocol.messages import Farewell, Hello

KEPT = 10_000


class Farewells:
    def __init__(self) -> None:
        self._by_resume_token: dict[str, Farewell] = {}

    def remember(self, resume_token: str, farewell: Farewell) -> None:
        self._by_resume_token[resume_token] = farewell
        if len(self._by_resume_token) > KEPT:
            del self._by_resume_token[next(iter(self._by_resume_token))]

    def check(self, hello: Hello) -> None:
        """Raise if it comes from one of those, who would otherwise join as someone new."""
        if farewell := self._by_resume_token.get(hello.resume or hello.abandon or ""):
            raise Rejection(ending_named(farewell.code), farewell.reason)
