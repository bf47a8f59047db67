"""`Private` fields, which are replaced by their defaults before anything is written for others."""

import contextlib
import dataclasses
import inspect
import re
import typing
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec

from game_net.state.paths import parts_of
from game_net.state.shapes import SCALARS, hints_of

_SECRET = "only for its owner"
_Value = TypeVar("_Value")
Private = Annotated[_Value, _SECRET]
"""A field that only the player whose state holds it is sent. Everyone else sees its default."""


def is_private(hint: Any) -> bool:
    """Wherever it stands, as in `Private[int] | None`, and even if the hint is still text."""
    if isinstance(hint, str | typing.ForwardRef):
        return hint == _SECRET or re.search(r"\bPrivate\b", str(hint)) is not None
    return hint is Private or any(map(is_private, typing.get_args(hint)))


def private_fields(cls: type) -> list[str]:
    return [name for name, hint in hints_of(cls).items() if is_private(hint)]


@cache
def secrets_of(cls: Any) -> dict[str, Any]:
    """The default of each private field."""
    _refuse_unseen_annotations(cls)
    return {name: _default_of(cls, name) for name in private_fields(cls)}


class Censor:
    """Hides the private fields of every object but those that one reader owns."""

    def __init__(self) -> None:
        self._owned: set[int] = set()

    def admit(self, own_state: Any, all_states: Iterable[Any]) -> None:
        """The reader owns what their state holds, short of any other player's state."""
        others = {id(state) for state in all_states if state is not own_state}
        self._owned, waiting = set(), [own_state]
        while waiting:
            value = waiting.pop()
            if type(value) in SCALARS or id(value) in others or id(value) in self._owned:
                continue
            self._owned.add(id(value))
            waiting += [part for _, part in parts_of(value)]
            if isinstance(value, dict | set | frozenset):
                waiting += value

    def hides(self, holder: Any, step: Any) -> bool:
        return id(holder) not in self._owned and step in secrets_of(holder.__class__)

    def fields(self, record: Any, fields: dict[str, Any]) -> dict[str, Any]:
        if not (defaults := secrets_of(record.__class__)) or id(record) in self._owned:
            return fields
        return {name: defaults.get(name, value) for name, value in fields.items()}

    def hide_in_columns(self, records: list[Any], columns: dict[str, list[Any]]) -> None:
        """`records` are all of one class."""
        for name, default in secrets_of(records[0].__class__).items():
            values = columns.get(name) or [default] * len(records)
            columns[name] = [
                value if id(record) in self._owned else default
                for record, value in zip(records, values, strict=True)
            ]


def _default_of(cls: Any, name: str) -> Any:
    if issubclass(cls, msgspec.Struct):
        field: Any = next(each for each in msgspec.structs.fields(cls) if each.name == name)
    else:
        field = getattr(cls, "__dataclass_fields__", {}).get(name)
    if field and callable(field.default_factory):
        return field.default_factory()
    missing = (dataclasses.MISSING, msgspec.NODEFAULT)
    declared = getattr(cls, "_field_defaults", {}).get(name, getattr(cls, name, missing[0]))
    default = field.default if field else declared
    if any(default is each for each in missing) or inspect.isdatadescriptor(default):
        raise TypeError(
            f"{cls.__name__}.{name} is Private, so it needs a default for others to see"
        )
    return default


def _refuse_unseen_annotations(cls: type) -> None:
    """Python forgets an annotation inside a method, so such a field would be sent to everyone."""
    for base in cls.__mro__:
        with contextlib.suppress(OSError, TypeError):  # it has no source
            source = inspect.getsource(vars(base).get("__init__"))  # type: ignore[arg-type]
            if found := re.search(r"self\.(\w+)\s*:[^=\n]*\bPrivate\[", source):
                break
    else:
        return
    if found[1] not in private_fields(cls):
        raise TypeError(f"declare {cls.__name__}.{found[1]} Private in the class, not in __init__")
