"""What a match tells its players: snapshots, and the game's events in step with them."""

from typing import Any

from msgspec import Raw

from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.protocol.limits import SERVER_FRAME_BYTES
from game_net.protocol.messages import GAME, Relay, Snapshot
from game_net.protocol.stream import Parcel, weight
from game_net.replication.views import Camera, ViewChanges
from game_net.server.member import Presence
from game_net.server.seat import Seat
from game_net.state.msgpack import encode
from game_net.state.pictures.columns import Column


class Broadcast:
    def __init__(self, rules: Rules, seats: dict[int, Seat]) -> None:
        self._rules, self._seats = rules, seats
        self._camera, self._changes = Camera(rules), ViewChanges(rules)
        self._pictured_keys: object = None
        self._held_events: list[tuple[Parcel, list[Seat]]] = []

    def send_event(
        self, game: Game[Any, Any], data: Any, to: int | None, at_ms: float, now_ms: float
    ) -> None:
        """`at_ms` is on the shared clock, and `now_ms` on the steady one."""
        parcel = Parcel(encode(Relay(GAME, Raw(self._rules.codec.pack(data, "event")), at_ms)))
        size, seats = (
            weight(parcel.payload),
            [s for id, s in self._seats.items() if to in (None, id)],
        )
        for seat in seats:
            if not seat.events.covers(size, now_ms):
                raise ValueError(
                    f"this event of {size:,} bytes is over the limit: a game may emit each player "
                    f"{seat.events.burst:,.0f} bytes at once, and as much each second"
                )
        for seat in seats:
            seat.events.spend(size, now_ms)
        self._held_events.append((parcel, seats))
        if _last_keys(game) == self._pictured_keys:  # else it may name what no snapshot has shown
            self.release_events()

    def release_events(self) -> None:
        for parcel, seats in self._held_events:
            for seat in seats:
                seat.member.post(parcel)
        self._held_events.clear()

    def send_snapshots(self, game: Game[Any, Any], now_ms: float) -> None:
        try:
            self._camera.take(game, {player: seat.key for player, seat in self._seats.items()})
            written: dict[tuple[Column, Column], Raw] = {}  # players who see alike share the work
            for seat in self._seats.values():
                if seat.member.presence is Presence.CONNECTED and seat.throttle.has_room():
                    payload = self._snapshot_for(game, seat, written)
                    seat.throttle.sent(game.tick, len(payload), now_ms)
                    seat.member.send_now(payload)
        except (TypeError, ValueError, OverflowError) as error:
            explain = self._rules.codec.explain
            raise (
                explain(game.players, "players") or explain(game.world, "world") or error
            ) from None
        self._pictured_keys = _last_keys(game)
        self.release_events()

    def _snapshot_for(
        self, game: Game[Any, Any], seat: Seat, written: dict[tuple[Column, Column], Raw]
    ) -> bytes:
        (player, life), sent, changes = seat.key, seat.sent, self._changes
        sighting = self._camera.sighting(game, player)
        base, view = sent.baseline_view, seat.viewer.view(game.players.get(player), sighting)
        if (worlds := (base.world, view.world)) not in written:
            written[worlds] = changes.world.between(*worlds)
        payload = encode(
            Snapshot(
                tick=game.tick,
                server_ms=game.now_ms,
                acked_tick=seat.inputs.tick,
                life=life,
                baseline_age=sent.baseline and game.tick - sent.baseline,
                world=written[worlds],
                own=changes.own.between(base.own, view.own),
                aliases=changes.own.between(base.aliases, view.aliases),
            )
        )
        if len(payload) > SERVER_FRAME_BYTES:
            raise ValueError(
                f"a snapshot takes {len(payload):,} bytes and the limit is {SERVER_FRAME_BYTES:,}: "
                "load a large level from a file on each side, or use `sight`"
            )
        sent.add(game.tick, view)
        seat.rewind.sent(game.tick, sighting)
        return payload


def _last_keys(game: Game[Any, Any]) -> object:
    """A dict keeps a new key last, so this changes whenever something is added."""
    return next(reversed(game.world), None), next(reversed(game.players), None)
