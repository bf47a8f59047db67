"""Side effects inside a step that may be replayed."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
State = TypeVar("State")
Step = Callable[[State, Any, float], State | None]
"""`step(state, input, dt_s)`: returns the next state, or changes `state` in place."""

_muted = ContextVar("muted", default=False)


def once(
    effect: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> None:
    """Inside a step, call `effect` only when the player first sees that step.

    Replays, previews and the server skip it, so `once(jump_sound.play)` sounds one time.
    """
    if not _muted.get():
        effect(*args, **kwargs)


def run_step(step: Step[State], state: State, given: Any, dt_s: float, *, muted: bool) -> State:
    token = _muted.set(muted)
    try:
        result = step(state, given, dt_s)
    finally:
        _muted.reset(token)
    if isinstance(result, bool) and not isinstance(state, bool):
        raise TypeError(
            f"a step returns the next state or None, not {result}: use a field for that"
        )
    return state if result is None else result
