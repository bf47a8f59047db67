"""What the server shows each player: one picture of the world, and their part of it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct

from game_net.game.game import Game
from game_net.game.rules import Rules
from game_net.replication.changes import NO_CHANGE, NOTHING, Changes
from game_net.replication.rows import Row, Rows, changes_between, is_for_a_row, state_in
from game_net.replication.sight import Sight
from game_net.smoothing.reel import Reel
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


class View(Struct, frozen=True):
    """All that one snapshot holds."""

    world: Column = NOTHING
    own: Column | Row = NOTHING
    """The player's own state, exactly."""
    notes: Column = NOTHING
    """The places in that state which hold one and the same object, and the lags of its spawns."""


class Sighting(Struct, frozen=True):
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
        self._rows = Rows(rules.codec)

    def own_between(self, old: Column | Row, new: Column | Row) -> Raw:
        if isinstance(new, list):
            return changes_between(old, new) or NO_CHANGE
        return self.exact.between(NOTHING if isinstance(old, list) else old, new)

    def own_applied(self, old: Column | Row, packed: Raw) -> Column | Row:
        if is_for_a_row(packed):
            return self._rows.applied(old, packed)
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
    players = {}
    for key, entity in entities.items():
        if type(key) is not tuple:
            break
        players[key] = entity
    for key in players:
        del entities[key]
    return players, entities


def notes_in(view: View) -> tuple[Aliases, dict[str, int]]:
    return paint(view.notes) or ((), {})


def own_state_in(view: View) -> Any:
    """A new one."""
    if isinstance(view.own, list):
        return state_in(view.own)
    return link_aliases(paint(view.own), notes_in(view)[0])


def world_reel(rules: Rules) -> Reel:
    return Reel(rules.game.blend, STOPPED_MS)


class Camera:
    """Takes a match's pictures."""

    def __init__(self, rules: Rules) -> None:
        self._scanner = state_scanner(rules)
        self._has_visible = getattr(rules.game, "visible", None) is not Game.visible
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
        self._everything, self._sight = Sighting(self._picture, None), None
        is_limited = game.sight is not None or self._has_visible
        self._entities = list(entities.values()) if is_limited else []

    def sighting(self, game: Game[Any, Any], player: int) -> Sighting:
        if not self._entities:
            return self._everything
        entities, me = self._entities, game.players.get(player)
        rows: Sequence[int] | None = None
        if game.sight is not None and me is not None:
            self._sight = self._sight or Sight(entities, game.sight)
            rows = self._sight.rows_near(me)
        if self._has_visible:
            own_row = list(game.players).index(player) if player in game.players else None
            rows = range(len(entities)) if rows is None else rows
            rows = [row for row in rows if row == own_row or game.visible(player, entities[row])]
        return self._everything if rows is None else Sighting(self._picture, rows)


class NoteTaker:
    def __init__(self, rules: Rules) -> None:
        self._scanner = Scanner(check=rules.codec.check_class)
        self._nothing: Column | None = None  # the usual picture, while it is the latest

    def picture_of(self, aliases: Aliases, spawn_lags: dict[str, int]) -> Column:
        if aliases or spawn_lags:
            self._nothing = None
            return self._scanner.scan((aliases, spawn_lags))
        if self._nothing is None:
            self._nothing = self._scanner.scan(None)
        return self._nothing


class Viewer:
    """Makes one player's views of a `Game`."""

    def __init__(self, rules: Rules, rows: Rows) -> None:
        self._selection, self._notes = Selection(), NoteTaker(rules)
        self._censor = Censor() if rules.has_secrets else None
        self._rows = rows if rules.has_step else None  # what is not predicted is blended
        blend = None if rules.has_step else rules.game.blend
        self._own = Scanner(Rounding.NONE, blend, rules.codec.check_class, self._censor)

    def view(
        self, players: dict[int, Any], player: int, sighting: Sighting, spawn_lags: dict[str, int]
    ) -> View:
        state, world, censor = players.get(player), sighting.picture(self._selection), self._censor
        if self._rows and (row := self._rows.row_of(state)):
            return View(world, row, self._notes.picture_of((), spawn_lags))
        if censor:
            censor.admit(state, players.values())
        own, aliases = self._own.scan(state), find_aliases(state, censor.hides if censor else None)
        return View(world, own, self._notes.picture_of(aliases, spawn_lags))
