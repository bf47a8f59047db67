"""Puts a live state back as it was at an earlier scan, touching only what has changed since.

The same objects come back, so whatever refers to them still does, and a level that did not change
is not copied.
"""

from collections import deque
from itertools import accumulate, pairwise
from operator import is_not, ne
from random import Random
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import force_setattr

from game_net.state.pictures.alignment import Ids, align, differing_rows
from game_net.state.pictures.forms import Absent, Form, Layout
from game_net.state.portable import STANDARD, is_standard
from game_net.state.shapes import GEOMETRY, SHAPES, SPRITE_GROUPS


class Contents(NamedTuple):
    """The live objects of one group, and what they held."""

    form: Form
    ids: Ids
    objects: list[Any]
    parts: dict[str, list[Any]]
    """A record's fields; or a collection's "lengths", "members" and, for dicts, "values"."""


Memento = dict[object, Contents]


def restore(then: Memento, now: Memento) -> None:
    """Nothing may have changed since `now` was taken."""
    for group, was in then.items():
        if was.form.is_frozen:
            continue
        if was.form.layout is Layout.COLLECTION:
            _restore_collections(was, now.get(group))
            continue
        for row in _changed_rows(was, now.get(group)):
            _refill(
                was.form, was.objects[row], {name: part[row] for name, part in was.parts.items()}
            )


def _changed_rows(was: Contents, now: Contents | None) -> Any:
    if now is None or now.parts.keys() != was.parts.keys():
        return range(len(was.objects))
    differ = ne if was.form.kind in GEOMETRY else is_not
    columns = [(was.objects, now.objects, is_not)]
    columns += [(part, now.parts[name], differ) for name, part in was.parts.items()]
    rows: set[int] = set()
    for old, new, how in columns:
        if old is not new:
            aligned = new if was.ids is now.ids else align(now.ids, was.ids).rearranged(new)
            rows.update(differing_rows(old, aligned, how))
    return rows


def _hold_the_same(was: Contents, now: Contents) -> bool:
    pairs = [(was.objects, now.objects)]
    pairs += [(part, now.parts[name]) for name, part in was.parts.items() if name != "lengths"]
    return was.parts["lengths"] == now.parts["lengths"] and not any(
        old is not new and any(map(is_not, old, new)) for old, new in pairs
    )


def _restore_collections(was: Contents, now: Contents | None) -> None:
    if now and _hold_the_same(was, now):
        return
    spans = pairwise(accumulate(was.parts["lengths"], initial=0))
    for collection, (start, end) in zip(was.objects, spans, strict=True):
        members = was.parts["members"][start:end]
        if isinstance(collection, list):
            collection[:] = members
            continue
        collection.clear()
        is_dict = "values" in was.parts
        collection.update(
            zip(members, was.parts["values"][start:end], strict=True) if is_dict else members
        )


def _refill(form: Form, value: Any, parts: dict[str, Any]) -> None:
    if form.name.startswith("LMatrix"):
        value.set(*parts.values())
    elif form.kind in GEOMETRY:
        for index, number in enumerate(parts.values()):
            value[index] = number
    elif is_standard(type(value)):
        _take_contents(value, STANDARD[form.name].build(parts))
    else:
        fields = {name: part for name, part in parts.items() if part is not Absent.FIELD}
        _set_fields(value, SHAPES[type(value)].split(form.build_one(fields)))


def _set_fields(record: Any, fields: dict[str, Any]) -> None:
    fields.pop(SPRITE_GROUPS, None)  # a Sprite stays in the Groups that it is in
    for name in SHAPES[type(record)].split(record).keys() - fields.keys() - {SPRITE_GROUPS}:
        object.__delattr__(record, name)
    assign = force_setattr if isinstance(record, Struct) else object.__setattr__
    for name, part in fields.items():
        if name:
            assign(record, name, part)
        else:  # the rect or vector that this class extends
            record[:] = part


def _take_contents(value: Any, source: Any) -> None:
    if isinstance(value, Random):
        value.setstate(source.getstate())
    elif isinstance(value, deque):
        value.clear()
        value.extend(source)
    elif isinstance(value, dict):
        value.clear()
        value.update(source)
    else:  # an array of some kind
        value[:] = source
