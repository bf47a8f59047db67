"""What a game says to its players, held until it may follow the snapshot that it speaks of."""

from collections.abc import Collection
from typing import Any

from msgspec import Raw

from game_net.game.rules import Rules
from game_net.protocol.limits import SERVER_FRAME_BYTES, Allowance, Rate
from game_net.protocol.messages import GAME, Refusal, Relay
from game_net.protocol.stream import Parcel, weight
from game_net.server.limits import Limits
from game_net.server.member import Member
from game_net.server.turns import Turns
from game_net.state.encoding import Codec
from game_net.state.msgpack import encode
from game_net.state.privacy import Censor


class Announcements:
    def __init__(self, rules: Rules, limits: Limits, turns: Turns) -> None:
        self._rules, self._turns = rules, turns
        self._most_bytes = min(limits.outbox_bytes, SERVER_FRAME_BYTES)
        self._allowances: dict[Member, Allowance] = {}
        self._held: list[tuple[Member, Parcel]] = []
        self._censor = Censor()
        self._owners_codec = Codec(rules.codec.classes, self._censor)

    @property
    def are_held(self) -> bool:
        return bool(self._held)

    def hold_event(
        self, data: Any, readers: list[Member], players: dict[int, Any], server_ms: float
    ) -> None:
        public = _event(self._rules.codec, data, server_ms)
        parcels = dict.fromkeys(readers, public)
        if self._rules.has_secrets:
            for reader in readers:
                self._censor.admit(players.get(reader.id), players.values())
                parcels[reader] = _event(self._owners_codec, data, server_ms)
        now_ms = self._turns.steady()
        for reader, parcel in parcels.items():
            if not self._allowance_of(reader).covers(size := weight(parcel.payload), now_ms):
                raise ValueError(
                    f"this event of {size:,} bytes is over the limit: a game may emit each player "
                    f"{self._most_bytes:,} bytes at once, and as much each second"
                )
        for reader, parcel in parcels.items():
            self._allowances[reader].spend(weight(parcel.payload), now_ms)
        self._held += parcels.items()

    def hold_refusal(self, sender: Member, refusal: Refusal) -> None:
        self._held.append((sender, Parcel(encode(refusal))))

    def release(self, but_not_to: Collection[Member] = ()) -> None:
        held, self._held = self._held, []
        for reader, parcel in held:
            if reader in but_not_to:
                self._held.append((reader, parcel))
            else:
                reader.post(parcel)

    def forget(self, member: Member) -> None:
        self._allowances.pop(member, None)

    def _allowance_of(self, reader: Member) -> Allowance:
        if reader not in self._allowances:
            rate = Rate(self._most_bytes, self._most_bytes)
            self._allowances[reader] = Allowance(rate, self._turns.steady())
        return self._allowances[reader]


def _event(codec: Codec, data: Any, server_ms: float) -> Parcel:
    return Parcel(encode(Relay(GAME, Raw(codec.pack(data, "event")), server_ms)))
