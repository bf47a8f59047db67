"""A player's own state as one flat row, if it is a plain object of numbers, text and vectors.

Most are. A picture pays for each of its columns, which is cheap for a thousand things and dear for
one, and each player has a picture of their own.
"""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw

from game_net.errors import ProtocolError
from game_net.state.encoding import Codec
from game_net.state.msgpack import decode_with, encode
from game_net.state.portable import portable_of
from game_net.state.shapes import (
    GEOMETRY,
    SCALARS,
    SHAPES,
    build_geometry,
    declared_fields,
    geometry_kind,
)

SHORT_TEXT = 64  # a longer one is worth sending as patches
MOST_KINDS = 256  # of state, as told apart by the types of their fields

_Index = Annotated[int, Meta(ge=0)]

Row = list[Any]
"""A `_Plan`, and then each field's value, or each of its numbers if it is a vector."""

Vectors = tuple[tuple[_Index, str, Annotated[int, Meta(ge=1, le=16)]], ...]
"""For each: which field it is, its class's name, and how many numbers it has."""

_BINARY = b"\xc4\xc5\xc6"  # MessagePack's marks for it. A picture's changes never start with one
_wrapping = msgspec.msgpack.Decoder(bytes)
_cells = msgspec.msgpack.Decoder(dict[_Index, Any])


class _Plan:
    def __init__(self, cls: type, vectors: Vectors) -> None:
        self.names, self.vectors = tuple(declared_fields(cls)), vectors
        self.size = 1 + len(self.names) + sum(width - 1 for _, _, width in vectors)
        self.label, self.build = (cls.__name__, vectors), SHAPES[cls].build


_plan_for = lru_cache(MOST_KINDS)(_Plan)


class Rows:
    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._splits = {
            cls: SHAPES[cls].split
            for cls in codec.classes
            if declared_fields(cls) and not portable_of(cls)
        }
        self._plans: dict[tuple[Any, ...], tuple[_Plan | None, list[int]]] = {}

    def row_of(self, state: Any) -> Row | None:
        """None for a state that needs a picture."""
        if (split := self._splits.get(type(state))) is None:
            return None
        fields = split(state)
        row: Row = [None, *fields.values()]
        kind = type(state), *fields, *map(type, row)
        plan, texts = self._plans.get(kind) or self._learn(kind, fields)
        if plan is None or (texts and any(len(row[cell]) > SHORT_TEXT for cell in texts)):
            return None
        row[0] = plan
        if len(plan.vectors) > 1:
            vectors = [row[1 + field] for field, _, _ in plan.vectors]
            if len(set(map(id, vectors))) < len(vectors):  # one is held twice
                return None
        for field, _, _ in reversed(plan.vectors):
            vector = row[1 + field]
            row[1 + field : 2 + field] = SHAPES[type(vector)].split(vector)
        return row

    def applied(self, old: object, packed: Raw) -> Row:
        cells = decode_with(_cells, decode_with(_wrapping, packed))
        try:
            if 0 in cells:
                plan = self._plan_labelled(cells[0])
                return [plan, *map(cells.__getitem__, range(1, plan.size))]
            if type(old) is not list:
                raise ValueError("it changes fields that were never sent")
            row = old.copy()
            for cell, value in cells.items():
                row[cell] = value
        except (LookupError, ValueError, msgspec.ValidationError) as error:
            raise ProtocolError(f"malformed snapshot: {error}") from None
        return row

    def _learn(
        self, kind: tuple[Any, ...], fields: dict[str, Any]
    ) -> tuple[_Plan | None, list[int]]:
        """The plan for states like this one, and which of their cells hold text."""
        cls, parts = kind[0], list(fields.values())
        vectors = tuple(
            (field, type(part).__name__, len(SHAPES[type(part)].split(part)))
            for field, part in enumerate(parts)
            if SHAPES[type(part)].kind in GEOMETRY
        )
        is_plain = len(vectors) + sum(type(part) in SCALARS for part in parts) == len(parts)
        plan = _plan_for(cls, vectors)
        texts = [cell for cell, part in enumerate(parts, 1) if type(part) in (str, bytes)]
        if len(self._plans) == MOST_KINDS:
            self._plans.clear()
        self._plans[kind] = plan if is_plain and plan.names == tuple(fields) else None, texts
        return self._plans[kind]

    def _plan_labelled(self, label: object) -> _Plan:
        name, vectors = msgspec.convert(label, tuple[str, Vectors])
        cls = self._codec.class_named(name)
        fields = [field for field, each, _ in vectors if geometry_kind(each)]
        plan = _plan_for(cls, vectors)
        in_order = [field for field in range(len(plan.names)) if field in fields]
        if cls not in self._splits or fields != in_order or len(fields) < len(vectors):
            raise ValueError(f"a {name} cannot be made in that way")
        return plan


def changes_between(old: object, new: Row) -> Raw | None:
    if type(old) is not list or old[0] is not new[0]:
        return Raw(encode(encode({**dict(enumerate(new)), 0: new[0].label})))
    cells = {}
    for cell, now in enumerate(new):
        if (was := old[cell]) is not now and (was != now or type(was) is not type(now)):
            cells[cell] = now
    return Raw(encode(encode(cells))) if cells else None


def is_for_a_row(packed: Raw) -> bool:
    return memoryview(packed)[0] in _BINARY


def state_in(row: Row) -> Any:
    """A new one."""
    plan, *parts = row
    for field, name, width in plan.vectors:
        parts[field : field + width] = [build_geometry(name, parts[field : field + width])]
    return plan.build(dict(zip(plan.names, parts, strict=True)), None)
