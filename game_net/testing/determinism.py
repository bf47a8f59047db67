"""Catches a step that prediction could not replay."""

from collections.abc import Iterable
from typing import Any

from game_net.smoothing.effects import Step, run_step
from game_net.state.copying import State, copy_state, find_difference


class NondeterminismError(AssertionError):
    """The same state and input gave two different results."""


def check_determinism(
    step: Step[State], state: State, inputs: Iterable[Any], step_ms: float = 1000 / 60
) -> None:
    """Play `inputs` from `state`, replay every step, and raise if any comes out differently."""

    def run(before: State, given: Any) -> State:
        return run_step(step, copy_state(before), copy_state(given), step_ms / 1000, muted=True)

    given = list(inputs)
    if not given:
        raise ValueError("check_determinism needs at least one input")
    states = [state]
    for each in given:
        states.append(run(states[-1], each))

    # Backwards, so that a step that keeps something outside its state is caught as well.
    found = [
        (index, difference)
        for index in reversed(range(len(given)))
        if (difference := find_difference(states[index + 1], run(states[index], given[index])))
    ]
    if found:
        index, difference = found[-1]
        raise NondeterminismError(
            f"the step is not deterministic. Replaying input {index}, {given[index]!r}, changed "
            f"state{difference}. A step may use only its arguments and constants: keep randomness, "
            "time and counters in the state"
        )
