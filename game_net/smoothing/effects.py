"""Side effects inside a step that may be replayed."""

import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, Protocol, TypeVar

from game_net.state.shapes import SHAPES, Kind

Arguments = ParamSpec("Arguments")
State = TypeVar("State")
Step = Callable[[State, Any, float], State | None]
"""`step(state, input, dt_s)`: returns the next state, or changes `state` in place."""

Gate = Callable[[Hashable], bool]
"""Given what tells one effect from another, says whether it is new."""


class Watcher(Protocol):
    """Looks for what a game's steps change outside their state. The stepper has one."""

    def begin(self) -> None: ...
    def end(self) -> None: ...


_gate: ContextVar[Gate | bool] = ContextVar("gate", default=True)
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_watching: ContextVar[Watcher | None] = ContextVar("watching", default=None)


def once(
    effect: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> None:
    """Inside a step, call `effect` only when the player first sees it happen.

    Replays, previews and the server skip it, so `once(jump_sound.play)` sounds one time.
    """
    gate = _gate.get()
    if callable(gate):
        # A replay may move a hit by a tick or a pixel, so numbers do not tell effects apart.
        caller, subjects = sys._getframe(1), (getattr(effect, "__self__", None), *args)
        gate = gate((caller.f_code, caller.f_lasti, *map(_name_or_none, subjects)))
    if gate:
        if watching := _watching.get():  # an effect is meant to change things outside the state
            watching.end()
        effect(*args, **kwargs)
        if watching:
            watching.begin()


@contextmanager
def running_steps(gate: Gate | bool, *, is_watched: bool = True) -> Iterator[None]:
    watching = watcher.get() if is_watched else None
    tokens = _gate.set(gate), _watching.set(watching)
    if watching:
        watching.begin()
    try:
        yield
    finally:
        _gate.reset(tokens[0])
        _watching.reset(tokens[1])
    if watching:
        watching.end()


def run_step(step: Step[State], state: State, given: Any, dt_s: float, *, muted: bool) -> State:
    token = _gate.set(not muted)
    try:
        result = step(state, given, dt_s)
    finally:
        _gate.reset(token)
    if isinstance(result, bool) and not isinstance(state, bool):
        raise TypeError(
            f"a step returns the next state or None, not {result}: use a field for that"
        )
    return state if result is None else result


def _name_or_none(subject: object) -> object:
    """Text, an enum, or a resource such as a Sound."""
    is_name = SHAPES[type(subject)].kind is Kind.SHARED and not isinstance(subject, int | float)
    return (subject if isinstance(subject, str) else id(subject)) if is_name else None
