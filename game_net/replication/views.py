"""What the server shows each player: one picture of the world, and their part of it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec import Raw

from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.replication.changes import NO_CHANGE, NOTHING, Changes
from game_net.replication.rows import Row, are_fields, changed_fields, pack_fields, with_fields
from game_net.replication.sight import Sight
from game_net.smoothing.reel import Reel
from game_net.state.msgpack import encode
from game_net.state.paths import Aliases, find_aliases, link_aliases
from game_net.state.pictures.columns import Collections, Column
from game_net.state.pictures.leaf_scan import Rounding
from game_net.state.pictures.painter import paint
from game_net.state.pictures.scanner import Scanner
from game_net.state.pictures.selection import Selection
from game_net.state.privacy import Censor

STOPPED_MS = 2000.0  # a server always sends, so a shorter silence is the link

PlayerKey = tuple[int, int]
"""A player's id and life. In the picture of the world, they come before the world's own keys."""


class View(NamedTuple):
    """All that one snapshot holds."""

    world: Column = NOTHING
    own: Column | Row = NOTHING
    """The player's own state, exactly."""
    notes: Column = NOTHING
    """The places in that state which hold one and the same object, and the lags of its spawns."""


class Sighting(NamedTuple):
    """The picture of the whole world, and the rows of it that one player may see."""

    whole: Collections
    rows: Sequence[int] | None
    """None for all."""

    def picture(self, selection: Selection) -> Column:
        return self.whole if self.rows is None else selection.of_items(self.whole, self.rows)


class ViewChanges:
    def __init__(self, rules: Rules) -> None:
        self.world = Changes(rules.codec, world_rounding(rules))
        self.exact = Changes(rules.codec, Rounding.NONE)

    def own_between(self, old: Column | Row, new: Column | Row) -> Raw:
        if isinstance(new, list):
            return pack_fields(fields) if (fields := changed_fields(old, new)) else NO_CHANGE
        return self.exact.between(NOTHING if isinstance(old, list) else old, new)

    def own_applied(self, old: Column | Row, packed: Raw) -> Column | Row:
        if are_fields(packed):
            return with_fields(old, packed)
        if isinstance(old, list):
            return old if packed == NO_CHANGE else self.exact.applied(NOTHING, packed)
        return self.exact.applied(old, packed)

    def are_none(self, old: View, new: View) -> bool:
        changes = (
            self.world.between(old.world, new.world),
            self.own_between(old.own, new.own),
            self.exact.between(old.notes, new.notes),
        )
        return old.world is not NOTHING and all(change == NO_CHANGE for change in changes)


def world_rounding(rules: Rules) -> Rounding | float:
    """A world that is run again has to be exact, and so has one that may never be sent again."""
    if issubclass(rules.game, Game):
        usual = Rounding.NONE if rules.is_turn_based else Rounding.WHILE_MOVING
        return rules.game.precision or usual
    return Rounding.NONE


def state_scanner(rules: Rules) -> Scanner:
    censor = Censor() if rules.has_secrets else None
    return Scanner(world_rounding(rules), rules.game.blend, rules.codec.check_class, censor)


def scene_from(entities: dict[Any, Any]) -> tuple[dict[PlayerKey, Any], dict[int | str, Any]]:
    """The players and the world, from a painted picture."""
    keys = list(takewhile(lambda key: type(key) is tuple, entities))
    return {key: entities.pop(key) for key in keys}, entities


def notes_in(view: View) -> tuple[Aliases, dict[str, int]]:
    return paint(view.notes) or ((), {})


def own_state_in(view: View, rules: Rules) -> Any:
    """A new one."""
    if isinstance(view.own, list):
        return rules.codec.unpack(encode(view.own))
    return link_aliases(paint(view.own), notes_in(view)[0])


def world_reel(rules: Rules) -> Reel:
    return Reel(rules.game.blend, STOPPED_MS)


class Camera:
    """Takes a match's pictures."""

    def __init__(self, rules: Rules) -> None:
        self._scanner = state_scanner(rules)
        self._picture: Any = None
        self._entities: list[Any] = []
        self._sight: Sight | None = None

    def take(self, game: Game[Any, Any], keys: dict[int, PlayerKey]) -> None:
        """`keys` has one for everyone who is in the game."""
        if not game.players.keys() <= keys.keys():
            raise TypeError("`players` is for connected players: put bots and the like in `world`")
        entities: dict[Any, Any] = {keys[player]: state for player, state in game.players.items()}
        entities.update(game.world)
        before, self._picture = self._picture, self._scanner.scan(entities)
        has_new_keys = before is None or before.keys is not self._picture.keys
        if has_new_keys and not {int, str}.issuperset(map(type, game.world)):
            raise TypeError("the keys of `world` must be ints or strings")
        self._entities, self._sight = list(entities.values()), None

    def sighting(self, game: Game[Any, Any], player: int) -> Sighting:
        entities, me = self._entities, game.players.get(player)
        rows: Sequence[int] | None = None
        if game.sight is not None and me is not None:
            self._sight = self._sight or Sight(entities)
            rows = self._sight.rows_near(me, game.sight)
        if type(game).visible is not Game.visible:
            own_row = list(game.players).index(player) if player in game.players else None
            rows = range(len(entities)) if rows is None else rows
            rows = [row for row in rows if row == own_row or game.visible(player, entities[row])]
        return Sighting(self._picture, rows and tuple(rows))


class NoteTaker:
    def __init__(self, rules: Rules) -> None:
        self._scanner = Scanner(check=rules.codec.check_class)
        self._nothing: Column | None = None  # the usual picture, while it is the latest

    def picture_of(
        self, state: Any, spawn_lags: dict[str, int], censor: Censor | None = None
    ) -> Column:
        if (
            aliases := ()
            if state is None
            else find_aliases(state, censor.hides if censor else None)
        ) or spawn_lags:
            self._nothing = None
            return self._scanner.scan((aliases, spawn_lags))
        self._nothing = self._nothing or self._scanner.scan(None)
        return self._nothing


class Viewer:
    """Makes one player's views of a `Game`."""

    def __init__(self, rules: Rules) -> None:
        self._selection, self._notes = Selection(), NoteTaker(rules)
        self._censor = Censor() if rules.has_secrets else None
        blend = None if rules.has_step else rules.game.blend  # what is not predicted is blended
        self._row_of = rules.codec.row_of if rules.has_step else lambda _: None
        self._own = Scanner(Rounding.NONE, blend, rules.codec.check_class, self._censor)

    def view(
        self, players: dict[int, Any], player: int, sighting: Sighting, spawn_lags: dict[str, int]
    ) -> View:
        state = players.get(player)
        if row := self._row_of(state):
            return View(
                sighting.picture(self._selection), row, self._notes.picture_of(None, spawn_lags)
            )
        if self._censor:
            self._censor.admit(state, players.values())
        own, notes = self._own.scan(state), self._notes.picture_of(state, spawn_lags, self._censor)
        return View(sighting.picture(self._selection), own, notes)
