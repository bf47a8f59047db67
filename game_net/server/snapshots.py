"""Sends each player of a game what has changed. Work is shared wherever their views are."""

from typing import Any

from msgspec import Raw

from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.protocol.messages import Snapshot
from game_net.replication.deltas import Key, Table, changes_between
from game_net.replication.tables import Tables
from game_net.server.member import Presence
from game_net.server.seat import Seat
from game_net.state.msgpack import encode


def send_snapshots(game: Game, rules: Rules, seats: dict[int, Seat]) -> None:
    stamp_ms = game.tick * rules.step_ms
    entities = _entities(game, seats)
    tables = Tables(rules.codec, game.precision)
    sees_all = type(game).visible is Game.visible
    table: Table = tables.tabulate(entities) if sees_all else []
    encoded: dict[int, tuple[Table, Raw]] = {}  # by the id of a baseline, which it keeps alive

    for player, seat in seats.items():
        member, sent = seat.member, seat.sent
        if member.presence is not Presence.CONNECTED or not sent.has_room(
            min(game.snapshot_hz, game.step_hz)
        ):
            continue
        if not sees_all:
            own = (player, seat.life)
            seen = {
                key: entity
                for key, entity in entities.items()
                if key == own
                or game.visible(player, game.players[key[0]] if isinstance(key, tuple) else entity)
            }
            table = tables.tabulate(seen)
            encoded.clear()
        if id(sent.baseline) not in encoded:
            changes = Raw(encode(changes_between(sent.baseline, table)))
            encoded[id(sent.baseline)] = (sent.baseline, changes)
        _, changes = encoded[id(sent.baseline)]
        own_state = Raw(rules.codec.pack(game.players.get(player)))
        sent.add(stamp_ms, table)
        member.send_now(
            encode(Snapshot(game.tick, game.now_ms, seat.tick, seat.life, own_state, changes))
        )


def _entities(game: Game, seats: dict[int, Seat]) -> dict[Key, Any]:
    if not {int, str}.issuperset(map(type, game.world)):
        raise TypeError("the keys of `world` must be ints or strings")
    if not game.players.keys() <= seats.keys():
        raise TypeError("`players` is for connected players: put bots and the like in `world`")
    entities: dict[Key, Any] = {
        (player, seats[player].life): seats[player].trail.shown(game.tick, state)
        for player, state in game.players.items()
    }
    entities.update(game.world.items())
    return entities
