"""Sends each player of a game what has changed. Work is shared wherever their views are."""

from typing import Any

from msgspec import Raw

from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.protocol.messages import Snapshot, encode
from game_net.replication.deltas import Key, Table, changes_between
from game_net.server.seat import Seat


def send_snapshots(game: Game, rules: Rules, seats: dict[int, Seat]) -> None:
    stamp_ms = game.tick * rules.step_ms
    entities = _entities(game, seats)
    sees_all = type(game).visible is Game.visible
    table: Table = rules.tables.tabulate(entities) if sees_all else []
    encoded: dict[int, tuple[Table, Raw]] = {}  # by the id of a baseline, which it keeps alive

    for player, seat in seats.items():
        peer, sent = seat.member.peer, seat.sent
        if peer is None or not sent.has_room(min(game.snapshot_hz, game.step_hz)):
            continue
        if not sees_all:
            own = (player, seat.life)
            seen = {k: e for k, e in entities.items() if k == own or game.visible(player, e)}
            table = rules.tables.tabulate(seen)
            encoded.clear()
        if id(sent.baseline) not in encoded:
            changes = Raw(encode(changes_between(sent.baseline, table)))
            encoded[id(sent.baseline)] = (sent.baseline, changes)
        _, changes = encoded[id(sent.baseline)]
        own_state = Raw(rules.codec.pack(game.players.get(player)))
        sent.add(stamp_ms, table)
        peer.flush(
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
