"""Builds a new state from a picture.

A *painter* is a function from an amount (0 for this picture, 1 for the next) to a column's values.
Whatever a game could change is made anew on each call. Whatever it could not is made once.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, islice, pairwise, repeat
from operator import pos
from typing import Any

from game_net.state.pictures.columns import Collections, Column, Leaves, Mixed, Records
from game_net.state.pictures.forms import ABSENT, Absent, Form

Painter = Callable[[float], list[Any]]
"""The list that it returns may be its own, so do not change that."""


class _Constant:
    """A painter whose values nobody can change."""

    __slots__ = ("values",)

    def __init__(self, values: list[Any]) -> None:
        self.values = values

    def __call__(self, amount: float) -> list[Any]:
        return self.values


def paint(picture: Column) -> Any:
    """The state in a picture, as it is."""
    return still(picture)(0.0)[0]


def still(column: Column) -> Painter:
    """It is remembered with the column, and so serves every picture that shares that."""
    if column.painter is None:
        column.painter = _make_still(column)
    return column.painter


def _make_still(column: Column) -> Painter:
    if isinstance(column, Leaves):
        return _Constant(column.values)
    if isinstance(column, Mixed):
        return interleaving(column, [still(group) for group in column.groups.values()])
    if isinstance(column, Collections):
        return gathering(column, still(column.items))
    if originals := originals_of(column):
        return lambda _: list(map(pos, originals))
    return building(column, [still(field) for field in column.fields.values()])


def originals_of(column: Records) -> list[Any] | None:
    """For pygame's vectors: `+vector` copies one in a quarter of the time that making it takes."""
    if column.originals is None and column.form.name in ("Vector2", "Vector3"):
        vectors = building(column, [still(field) for field in column.fields.values()])(0.0)
        column.originals = [] if tuple in map(type, vectors) else vectors
    return column.originals


def building(column: Records, fields: list[Painter]) -> Painter:
    form, names = column.form, tuple(column.fields)
    is_whole = bool(names) and not any(map(_lacks_some, column.fields.values()))
    build = form.builder(names) if is_whole else partial(_build_each, form, names, len(column.ids))

    def paint_records(amount: float) -> list[Any]:
        return build(*[field(amount) for field in fields])

    return _once_if_constant(paint_records, fields) if form.is_frozen else paint_records


def _lacks_some(field: Column) -> bool:
    return ABSENT in field.groups if isinstance(field, Mixed) else field.form is ABSENT


def _build_each(form: Form, names: tuple[str, ...], size: int, *fields: list[Any]) -> list[Any]:
    rows = zip(*fields, strict=True) if fields else repeat((), size)
    present = (
        {n: part for n, part in zip(names, row, strict=True) if part is not Absent.FIELD}
        for row in rows
    )
    return list(map(form.build_one, present))


def gathering(column: Collections, items: Painter) -> Painter:
    cls, lengths = column.form.cls, column.lengths
    if column.keys is None:
        slices = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]

        def paint_lists(amount: float) -> list[Any]:
            lists = map(items(amount).__getitem__, slices)
            return list(lists if cls is list else map(cls, lists))

        if column.form.is_frozen:
            return _once_if_constant(paint_lists, [items])
        return paint_lists if cls is list else _copied_if_constant(paint_lists, [items], cls)
    keys = still(column.keys)

    def paint_dicts(amount: float) -> list[Any]:
        pairs = zip(keys(0.0), items(amount), strict=True)
        if len(lengths) == 1:
            return [dict(pairs)]
        return list(map(dict, map(islice, repeat(pairs), lengths)))

    return _copied_if_constant(paint_dicts, [keys, items], dict)


def interleaving(column: Mixed, groups: list[Painter]) -> Painter:
    forms, row_forms = list(column.groups), column.forms

    def paint_mixed(amount: float) -> list[Any]:
        sources = {form: iter(group(amount)) for form, group in zip(forms, groups, strict=True)}
        return list(map(next, map(sources.__getitem__, row_forms)))

    return _once_if_constant(paint_mixed, groups)


def _once_if_constant(painter: Painter, parts: list[Painter]) -> Painter:
    return _Constant(painter(0.0)) if _are_constant(parts) else painter


def _copied_if_constant(painter: Painter, parts: list[Painter], cls: Any) -> Painter:
    """Copying a dict or a set does not hash its keys again."""
    if not _are_constant(parts):
        return painter
    originals = painter(0.0)
    return lambda _: list(map(cls.copy, originals))


def _are_constant(painters: list[Painter]) -> bool:
    return {_Constant}.issuperset(map(type, painters))
