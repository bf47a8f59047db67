"""Catches a step that prediction could not replay."""

from collections.abc import Callable, Iterable
from typing import Any

from game_net.game.around import Surroundings, World
from game_net.game.checks import takes_around
from game_net.game.game import initialise
from game_net.game.rollback import RollbackGame, Silence, blank_rollback_game, run_tick
from game_net.game.rules import rules_of
from game_net.smoothing.effects import run_step, running_steps
from game_net.state.copying import copy_state, find_difference


class NondeterminismError(AssertionError):
    """The same state and input gave two different results."""


def check_determinism(
    step: Callable[..., Any] | type[RollbackGame],
    state: Any,
    inputs: Iterable[Any],
    step_ms: float = 1000 / 60,
    *,
    world: World | None = None,
) -> None:
    """Play `inputs` from `state`, replay every step, and raise if any comes out differently.

    For a step with a fourth argument, give the `world`. For a `RollbackGame`, give its class, the
    ids of the players who join, and for each tick a dict of their inputs.
    """
    if isinstance(step, type):
        state, run = _started(step, state)
    else:

        def run(before: Any, given: Any, tick: int) -> Any:
            around = [Surroundings(1, tick, lambda: world or {})] if takes_around(step) else []
            return run_step(
                lambda *three: step(*three, *around), before, given, step_ms / 1000, muted=True
            )

    def after(index: int) -> Any:
        return run(copy_state(states[index]), copy_state(given[index]), index + 1)

    given = list(inputs)
    if not given:
        raise ValueError("check_determinism needs at least one input")
    states = [state]
    for index in range(len(given)):
        states.append(after(index))

    # Backwards, so that a step that keeps something outside its state is caught as well.
    found = [
        (index, difference)
        for index in reversed(range(len(given)))
        if (difference := find_difference(states[index + 1], after(index)))
    ]
    if found:
        index, difference = found[-1]
        raise NondeterminismError(
            f"the step is not deterministic. Replaying input {index}, {given[index]!r}, changed "
            f"state{difference}. A step may use only its arguments and constants: keep randomness, "
            "time and counters in the state"
        )


def _started(cls: type[RollbackGame], players: Iterable[int]) -> tuple[Any, Callable[..., Any]]:
    """The first state, and a function that gives the next."""
    rules_of(cls)
    game = blank_rollback_game(cls, Silence(), "", {}, 0.0)

    def run(before: dict[str, Any], given: dict[int, Any], tick: int) -> dict[str, Any]:
        game.__dict__ = before
        with running_steps(False):
            run_tick(game, tick, given)
        return before

    with running_steps(False):
        initialise(game)
        for player in players:
            game.names[player] = ""
            if (state := game.join(player)) is not None:
                game.players[player] = state
    return vars(game), run
