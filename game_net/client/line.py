"""One open connection to a server."""

from dataclasses import dataclass

from game_net.protocol.channel import Channel


@dataclass
class Traffic:
    """Bytes of messages, over all of a session's connections."""

    received: int = 0
    sent: int = 0


class Line:
    def __init__(self, channel: Channel, traffic: Traffic, now_ms: float) -> None:
        self.opened_ms = self.heard_ms = now_ms
        self._channel, self._traffic = channel, traffic

    def heard(self, payloads: list[bytes], at_ms: float) -> None:
        self.heard_ms = at_ms
        self._traffic.received += sum(map(len, payloads))

    def close(self, code: int, reason: str) -> None:
        self._channel.close(code, reason)

    def send(self, payloads: list[bytes]) -> None:
        if payloads:
            self._channel.send(payloads)
            self._traffic.sent += sum(map(len, payloads))
