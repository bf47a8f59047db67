"""Entities to tables and back, with floats rounded to the game's precision."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from game_net.replication.deltas import FIXED, INT, PACKED, SCALAR, Group, Key, Lane, Layout, Table
from game_net.state.encoding import Codec, build_geometry, sendable_fields
from game_net.state.shapes import SCALARS, SHAPES, Kind, geometry_kind

Entities = tuple[dict[tuple[int, int], Any], dict[int | str, Any]]
"""The players, by id and life, and the world."""

_LEAVES = {kind: Layout(kind) for kind in (INT, FIXED, SCALAR, PACKED)}
_LARGEST = 2.0**52  # past this, floats and JavaScript lose whole numbers; NaN is never under it
_MOST_PARTS = 4  # a longer tuple is a collection, whose length may keep changing
_DEEPEST = 4


class Tables:
    def __init__(self, codec: Codec, precision: float) -> None:
        self._codec = codec
        self._scale = 1 / precision

    def tabulate(self, entities: dict[Key, Any]) -> Table:
        kinds: dict[Any, dict[Key, Any]] = {}
        for key, entity in entities.items():
            kind = tuple(entity) if type(entity) is dict else type(entity)
            if kind in kinds:
                kinds[kind][key] = entity
            else:
                kinds[kind] = {key: entity}
        table = []
        for members in kinds.values():
            lanes: list[Lane] = []
            layout = self._split(list(members.values()), lanes, _DEEPEST, False)
            table.append(Group(layout, list(members), lanes))
        return table

    def entities(self, table: Table) -> Entities:
        players: dict[tuple[int, int], Any] = {}
        world: dict[int | str, Any] = {}
        for layout, keys, lanes in table:
            for key, entity in zip(keys, self._join(layout, iter(lanes)), strict=True):
                if isinstance(key, tuple):
                    players[key] = entity
                else:
                    world[key] = entity
        return players, world

    def _split(self, column: Sequence[Any], lanes: list[Lane], depth: int, named: bool) -> Layout:
        """Add the lanes for one value of each row, and say how they are laid out."""
        classes = set(map(type, column))
        # A field that is a float in one row is one in all. Tuples may have nothing in common.
        numeric = classes <= {int, float} and (named or len(classes) == 1)
        if numeric and math.hypot(*column) * max(1, self._scale) < _LARGEST:
            scale = self._scale
            fixed = float in classes
            lanes.append([round(number * scale) for number in column] if fixed else list(column))
            return _LEAVES[FIXED if fixed else INT]
        if classes <= SCALARS:
            lanes.append(list(column))
            return _LEAVES[SCALAR]
        if len(classes) == 1 and depth and (parts := self._parts(classes.pop(), column)):
            name, names, columns = parts
            return Layout(
                name, names, tuple(self._split(c, lanes, depth - 1, bool(names)) for c in columns)
            )
        lanes.append(list(map(self._codec.pack, column)))
        return _LEAVES[PACKED]

    def _parts(
        self, cls: type, column: Sequence[Any]
    ) -> tuple[str, tuple[str, ...], Iterator[Sequence[Any]]] | None:
        """A name, field names and a column for each part, if all rows have the same parts."""
        kind, split, _ = SHAPES[cls]
        if kind is Kind.RECORD or cls is dict:
            rows = list(map(split, column))
            if cls is not dict and sendable_fields(column[0], rows[0]) is not rows[0]:
                rows = list(map(sendable_fields, column, rows))
            names = tuple(rows[0])
            if set(map(tuple, rows)) == {names} and set(map(type, names)) == {str}:
                name = "dict" if cls is dict else self._codec.name_of(cls)
                return name, names, zip(*map(dict.values, rows), strict=True)
        elif kind is Kind.VECTOR or kind is Kind.RECT or cls is tuple:
            size = len(column[0])
            if 0 < size <= _MOST_PARTS and set(map(len, column)) == {size}:
                return cls.__name__, (), zip(*column, strict=True)
        return None

    def _join(self, layout: Layout, lanes: Iterator[Lane]) -> list[Any]:
        kind = layout.kind
        if not layout.parts:
            lane, scale = next(lanes), self._scale
            if kind == FIXED:
                return [number / scale for number in lane]
            return list(map(self._codec.unpack, lane)) if kind == PACKED else lane
        rows = zip(*[self._join(part, lanes) for part in layout.parts], strict=True)
        if kind == "tuple":
            return list(rows)
        if not layout.names and geometry_kind(kind):
            return [build_geometry(kind, row) for row in rows]
        fields = map(dict, map(zip, repeat(layout.names), rows))
        if kind == "dict":
            return list(fields)
        return list(map(SHAPES[self._codec.class_named(kind)].build, fields, repeat(None)))
