"""A client's own run of a `RollbackGame`, which can go back and be run again."""

from collections import defaultdict
from typing import NamedTuple

from game_net.client.replay_effects import ReplayEffects
from game_net.game.game import initialise
from game_net.game.rollback import RollbackGame, Silence, blank_rollback_game, run_tick
from game_net.game.rules import Rules
from game_net.replication.moves import MoveLog, inputs_at
from game_net.replication.views import View, notes_in, state_scanner
from game_net.smoothing.effects import running_steps
from game_net.state.paths import link_aliases
from game_net.state.pictures.columns import Column
from game_net.state.pictures.comparing import show_the_same
from game_net.state.pictures.painter import paint
from game_net.state.pictures.undo import Memento, restore


class _Checkpoint(NamedTuple):
    picture: Column
    memento: Memento


class Simulation:
    """Between calls there is always a checkpoint at `tick`, and one at the server's last word."""

    def __init__(
        self, rules: Rules, moves: defaultdict[int, MoveLog], tick: int, view: View
    ) -> None:
        assert issubclass(rules.game, RollbackGame)
        self._rules, self._moves = rules, moves
        self._scanner, self._effects = state_scanner(rules), ReplayEffects(rules.step_ms)
        self._checkpoints: dict[int, _Checkpoint] = {}
        state = paint(view.world)
        room, options = state["room"], state["options"]
        self._game = blank_rollback_game(rules.game, Silence(), room, options, 0.0)
        with running_steps(False, is_watched=False):
            initialise(self._game)  # for its `scratch`; the rest is about to be replaced
        self.tick = tick
        self.jump_to(tick, view)

    @property
    def picture(self) -> Column:
        return self._checkpoints[self.tick].picture

    def has_player(self, player: int) -> bool:
        return player in self._game.players

    def run_to(self, tick: int) -> None:
        if tick <= self.tick:
            return
        game, rules, moves = self._game, self._rules, self._moves
        with running_steps(self._effects.is_new):
            for at in range(self.tick + 1, tick + 1):
                self.tick = self._effects.tick = at
                run_tick(game, at, inputs_at(at, game.players, moves.__getitem__, rules))
        self._save()

    def go_back_to(self, tick: int) -> None:
        """Or a little further: to the last checkpoint at or before it, if there is one."""
        start = max((at for at in self._checkpoints if at <= tick), default=min(self._checkpoints))
        if start < self.tick:
            restore(self._checkpoints[start].memento, self._checkpoints[self.tick].memento)
            self._checkpoints = {at: kept for at, kept in self._checkpoints.items() if at <= start}
            self._effects.go_back_to(start)
            self.tick = start

    def check(self, tick: int, view: View) -> None:
        """Compare a tick with the server's. If ours differs, this leaves us at that tick."""
        if tick not in self._checkpoints:
            self.go_back_to(tick)
            self.run_to(tick)
        if not show_the_same(self._checkpoints[tick].picture, view.world):
            self.jump_to(tick, view)
        self._checkpoints = {at: kept for at, kept in self._checkpoints.items() if at >= tick}
        self._effects.forget_before(tick)

    def jump_to(self, tick: int, view: View) -> None:
        """Take the server's state for a tick."""
        self._effects.go_back_to(tick)
        self._effects.forget_before(tick)
        self.tick, state = tick, vars(self._game)
        state.clear()
        state.update(link_aliases(paint(view.world), notes_in(view)[0]))
        self._checkpoints.clear()
        self._save()

    def _save(self) -> None:
        state = vars(self._game)
        try:
            picture = self._scanner.scan(state)
        except (TypeError, ValueError) as error:
            raise self._rules.explain_state(state) or error from None
        self._checkpoints[self.tick] = _Checkpoint(picture, self._scanner.memento())
