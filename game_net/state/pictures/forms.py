"""How a whole column of values of one class comes apart, and goes back together."""

import keyword
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import chain, repeat
from operator import attrgetter, itemgetter
from types import MemberDescriptorType
from typing import Any

from game_net.state.copying import copy_state
from game_net.state.portable import STANDARD, Portable, is_standard, portable_of
from game_net.state.shapes import (
    GEOMETRY,
    SHAPES,
    Kind,
    build_geometry,
    declared_fields,
    engine_of,
    float_fields,
    geometry_kind,
    is_frozen,
)

SHORT_TUPLE = 4  # a longer one is a collection, whose length may keep changing

_NUMBERED = [(str(index), itemgetter(index)) for index in range(16)]  # enough for a matrix

Columns = dict[str, list[Any]]
"""For each field, its value in each row."""
Builder = Callable[..., list[Any]]
"""Makes the rows' values from one list for each field."""


class Absent(Enum):
    FIELD = auto()  # in the place of an attribute that only other objects of the class have


class Layout(Enum):
    LEAF = auto()  # it has no parts
    RECORD = auto()
    COLLECTION = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    """There is one of each, so they compare by identity."""

    name: str
    layout: Layout
    cls: Any = None
    split: Callable[[list[Any], Collection[str]], Columns] = lambda values, likely_names: {}
    builder: Callable[[tuple[str, ...]], Builder] = lambda names: list
    kind: Kind = Kind.RECORD
    is_declared: bool = False
    is_frozen: bool = False
    float_fields: frozenset[str] = frozenset()
    build_one: Callable[[dict[str, Any]], Any] = dict
    """For an object that has fewer fields than the others, or none."""
    key: str | None = None
    """The dict key that these values are under, where that says how they blend."""


LEAF = Form("", Layout.LEAF, is_frozen=True)
ABSENT = Form("absent", Layout.LEAF, is_frozen=True)
COLLECTIONS = {
    cls.__name__: Form(cls.__name__, Layout.COLLECTION, cls, is_frozen=cls in (tuple, frozenset))
    for cls in (list, dict, tuple, set, frozenset)
}


@cache
def form_of(cls: type, *, travels: bool) -> Form:
    """A value that `travels` goes in a form that other machines can read."""
    kind, split, build = SHAPES[cls]
    if travels and (portable := portable_of(cls)):
        return standard_form(cls.__name__) if is_standard(cls) else _record(cls, portable)
    if cls in (list, dict, tuple, set, frozenset):
        return COLLECTIONS[cls.__name__]
    if kind is Kind.SHARED:
        return ABSENT if cls is Absent else LEAF
    if kind in GEOMETRY:
        return geometry_form(cls.__name__, cls)
    if kind is Kind.RECORD:
        return _record(cls, Portable(split, lambda fields: build(fields, None)), direct=True)
    if travels and kind is Kind.MAPPING:
        return COLLECTIONS["dict"]
    return _whole(cls)


@cache
def under_key(form: Form, key: str | None) -> Form:
    return form if key is None else replace(form, key=key)


@cache
def standard_form(name: str) -> Form:
    split, build = STANDARD[name]
    return Form(name, Layout.RECORD, None, _splitting(split), _building(build))


@cache
def tuple_form(size: int) -> Form:
    if not 0 < size <= SHORT_TUPLE:
        return COLLECTIONS["tuple"]

    def build(*columns: list[Any]) -> list[Any]:
        return list(zip(*columns, strict=True))

    name, kind = f"tuple{size}", Kind.SEQUENCE
    return Form(name, Layout.RECORD, tuple, _split_numbered, lambda _: build, kind, is_frozen=True)


@cache
def geometry_form(name: str, cls: Any = None) -> Form:
    """Without `cls`, it is this program's class of that name, or a tuple if it has none."""
    kind = geometry_kind(name) or Kind.VECTOR

    def split(values: list[Any], _: Collection[str]) -> Columns:
        return _split_numbered(
            list(map(SHAPES[cls].split, values)) if kind is Kind.NUMBERS else values
        )

    def build(*columns: list[Any]) -> list[Any]:
        try:
            return list(map(cls or getattr(engine_of(name), name), *columns))
        except (AttributeError, TypeError, ValueError, OverflowError):
            return [build_geometry(name, row) for row in zip(*columns, strict=True)]

    return Form(name, Layout.RECORD, cls, split, lambda _: build, kind)


def name_of(form: Form) -> str:
    """For the wire. A game's class goes by its own name, and any other form starts with `#`."""
    name = form.name if form.is_declared else f"#{form.name}"
    return name if form.key is None else f"{name}/{form.key}"


def form_named(text: str, class_named: Callable[[str], type]) -> Form:
    name, has_key, key = text.partition("/")
    if not name.startswith("#"):
        form = form_of(class_named(name), travels=True)
    elif (name := name[1:]) in STANDARD:
        form = standard_form(name)
    elif geometry_kind(name):
        form = geometry_form(name)
    else:
        fixed = (LEAF, ABSENT, *COLLECTIONS.values(), *map(tuple_form, range(1, SHORT_TUPLE + 1)))
        form = {each.name: each for each in fixed}[name]
    return under_key(form, key if has_key else None)


def _split_numbered(values: list[Any], _: Collection[str] = ()) -> Columns:
    return {name: list(map(part, values)) for name, part in _NUMBERED[: len(values[0])]}


def _record(cls: Any, portable: Portable, *, direct: bool = False) -> Form:
    """With `direct`, the fields are the object's own attributes, and there are quicker ways."""
    split, builder = _splitting(portable.split), _building(portable.build)
    if direct and not cls.__dictoffset__:
        split = _splitting_slots(cls, split)
    if direct and cls.__new__ is object.__new__:
        builder = _assigning(cls, builder)
    form = Form(cls.__name__, Layout.RECORD, cls, split, builder, is_declared=True)
    return replace(
        form, is_frozen=is_frozen(cls), build_one=portable.build, float_fields=float_fields(cls)
    )


def _splitting(split: Callable[[Any], dict[str, Any]]) -> Callable[..., Columns]:
    def split_all(values: list[Any], likely_names: Collection[str]) -> Columns:
        rows = list(map(split, values))
        if len(rows) == 1:
            return {name: [part] for name, part in rows[0].items()}
        if sum(map(len, rows)) == len(rows) * len(likely_names):
            try:
                return {name: list(map(itemgetter(name), rows)) for name in likely_names}
            except KeyError:
                pass
        names = dict.fromkeys(chain.from_iterable(rows))
        return {name: [row.get(name, Absent.FIELD) for row in rows] for name in names}

    return split_all


def _splitting_slots(cls: type, slowly: Callable[..., Columns]) -> Callable[..., Columns]:
    """For objects with no `__dict__`, which cannot gain attributes."""
    slots = [n for n in dir(cls) if isinstance(getattr(cls, n, None), MemberDescriptorType)]
    getters = {name: attrgetter(name) for name in declared_fields(cls) or slots}

    def split_all(values: list[Any], likely_names: Collection[str]) -> Columns:
        try:
            return {name: list(map(getter, values)) for name, getter in getters.items()}
        except AttributeError:  # a slot that was never set
            return slowly(values, ())

    return split_all if getters.keys() >= set(slots) else slowly


def _building(build: Callable[[dict[str, Any]], Any]) -> Callable[[tuple[str, ...]], Builder]:
    def builder(names: tuple[str, ...]) -> Builder:
        return lambda *columns: list(
            map(build, map(dict, map(zip, repeat(names), zip(*columns, strict=True))))
        )

    return builder


def _assigning(
    cls: Any, otherwise: Callable[[tuple[str, ...]], Builder]
) -> Callable[[tuple[str, ...]], Builder]:
    """Compiles a loop of plain assignments, as `dataclasses` does: nothing is half as quick."""

    def is_plain(name: str) -> bool:
        found = getattr(cls, name, None)
        runs_code = hasattr(found, "__set__") and not isinstance(found, MemberDescriptorType)
        return name.isascii() and name.isidentifier() and not (keyword.iskeyword(name) or runs_code)

    @lru_cache(maxsize=32)
    def builder(names: tuple[str, ...]) -> Builder:
        if cls.__setattr__ is not object.__setattr__ or not all(map(is_plain, names)):
            return otherwise(names)
        parts = "".join(f"part{index}, " for index in range(len(names)))
        assignments = "".join(f"value.{name} = part{index}; " for index, name in enumerate(names))
        namespace = {"new": object.__new__, "cls": cls}
        exec(
            "def build(*columns):\n"
            "    values = []\n"
            f"    for {parts} in zip(*columns):\n"
            f"        value = new(cls); {assignments} values.append(value)\n"
            "    return values",
            namespace,
        )
        return namespace["build"]  # type: ignore[no-any-return]

    return builder


class _Kept:
    """A private copy of something with no parts that we know. It passes for a leaf."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = copy_state(value)


SHAPES[_Kept] = SHAPES[type]


def _whole(cls: type) -> Form:
    portable = Portable(lambda it: {"": _Kept(it)}, lambda fields: copy_state(fields[""].value))
    split, builder = _splitting(portable.split), _building(portable.build)
    return Form(cls.__name__, Layout.RECORD, cls, split, builder, Kind.OTHER)
