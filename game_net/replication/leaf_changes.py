"""The changes to one column of plain values, in as few bytes as keep every bit of them.

A change is a flat list of *edits*, each three items long: a code, the rows, and the data.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, filterfalse, repeat
from operator import add, is_, ne, sub
from typing import Any

from game_net.state.encoding import Codec
from game_net.state.pictures.alignment import Ids, align, differing_rows, pick, replaced, rows_where
from game_net.state.pictures.columns import Leaves
from game_net.state.pictures.forms import ABSENT, Absent
from game_net.state.pictures.leaf_scan import Rounding
from game_net.state.pictures.steps import HALF, LARGEST, SINGLE, pack_steps, unpack_steps
from game_net.state.shapes import SCALARS

# What each edit's data is.
VALUES, PALETTE, INT_STEPS, HALF_STEPS, SINGLE_STEPS, FIXED_STEPS, PATCHES, PACE = range(8)
ALL_ROWS, NEW_ROWS, KEPT_ROWS = None, True, False

_FLOAT_SIZES = {HALF_STEPS: HALF, SINGLE_STEPS: SINGLE}
_PATCH_BLOCKS = (4096, 256, 16)
_FLOATS, _INTS = {float}, {int}

Edit = list[Any]


class LeafChanges:
    def __init__(self, codec: Codec, rounding: Rounding | float) -> None:
        self._codec, self._rounding = codec, rounding
        self._scale = 0.0 if isinstance(rounding, Rounding) else 1 / rounding

    def between(self, old: Leaves, new: Leaves) -> list[Any]:
        if new.form is ABSENT:
            return []
        edits = self._value_edits(old, new)
        return edits if new.pace == old.pace else [*edits, PACE, None, new.pace]

    def _value_edits(self, old: Leaves, new: Leaves) -> Edit:
        before, values, new_rows, edits = old.values, new.values, [], []
        if old.ids is not new.ids:
            alignment = align(old.ids, new.ids)
            before, new_rows = alignment.rearranged(before, values), alignment.new_rows
        if new_rows:
            edits += self._literal(NEW_ROWS, pick(values, new_rows))
        size, kept = len(values), len(values) - len(new_rows)
        all_kept = KEPT_ROWS if new_rows else ALL_ROWS
        rows: Sequence[int]
        if new.made_by and new.made_by[0] is old.values:
            _, moved, steps, rows = new.made_by
            if moved:
                where = all_kept if len(moved) == kept else write_rows(moved, size)
                edits += HALF_STEPS, where, steps
        else:
            rows = differing_rows(before, values)
        if rows:
            where = all_kept if len(rows) == kept else write_rows(rows, size)
            edits += self._edits(rows, pick(before, rows), pick(values, rows), where, size)
        return edits

    def applied(self, old: Leaves, edits: list[Any], ids: Ids) -> Leaves:
        if old.form is ABSENT:
            return Leaves(ABSENT, ids, [Absent.FIELD] * len(ids))
        before, new_rows, pace = old.values, [], old.pace
        if old.ids is not ids:
            alignment = align(old.ids, ids)
            before, new_rows = alignment.rearranged(before), alignment.new_rows
        values = before
        for code, where, data in zip(edits[::3], edits[1::3], edits[2::3], strict=True):
            if code == PACE:
                pace = float(data)
            elif where is ALL_ROWS:
                values = self._decoded(code, before, data)
            else:
                rows = read_rows(where, len(ids), new_rows)
                decoded = self._decoded(code, pick(before, rows), data)
                values = replaced(values.copy() if values is before else values, rows, decoded)
        if len(values) != len(ids):
            raise ValueError("a column has the wrong length")
        return Leaves(old.form, ids, values, pace)

    def _edits(
        self, rows: Sequence[int], olds: Sequence[Any], news: Sequence[Any], where: Any, size: int
    ) -> Edit:
        classes = {*map(type, olds), *map(type, news)}
        if classes == _FLOATS:
            return self._float_edits(rows, olds, news, where, size)
        if classes == _INTS and max(map(abs, steps := list(map(sub, news, olds)))) < LARGEST:
            return [INT_STEPS, where, steps]
        if classes == {bytes} or classes == {str}:
            patches = list(map(_patches, olds, news))
            return (
                [PATCHES, where, patches] if patches != list(news) else self._literal(where, news)
            )
        kinds = [
            type(a) if type(a) is type(b) and type(a) in (float, bytes) else None
            for a, b in zip(olds, news, strict=True)
        ]
        if not any(kinds):
            return self._literal(where, news)
        edits = []
        for kind in dict.fromkeys(kinds):
            chosen = rows_where(map(is_, kinds, repeat(kind)))
            its_rows, its_news = pick(rows, chosen), pick(news, chosen)
            where = write_rows(its_rows, size)
            if kind is None:
                edits += self._literal(where, its_news)
            else:
                edits += self._edits(its_rows, pick(olds, chosen), its_news, where, size)
        return edits

    def _float_edits(
        self,
        rows: Sequence[int],
        olds: Sequence[float],
        news: Sequence[float],
        where: Any,
        size: int,
    ) -> Edit:
        """Steps, if they rebuild most of the values exactly, and then the others as they are."""
        if self._rounding is Rounding.NONE:
            return [VALUES, where, news]
        steps = list(map(sub, news, olds))
        if 0 < (length := math.hypot(*steps)) < LARGEST:
            for code, data in self._ways_to_write(steps, length):
                rebuilt = self._decoded(code, olds, data)
                missed = [] if rebuilt == list(news) else rows_where(map(ne, rebuilt, news))
                if not missed:
                    return [code, where, data]
                if len(missed) * 2 < len(steps):
                    exact = write_rows(pick(rows, missed), size)
                    return [code, where, data, VALUES, exact, pick(news, missed)]
        return [VALUES, where, news]

    def _ways_to_write(self, steps: list[float], length: float) -> Iterator[tuple[int, Any]]:
        if scale := self._scale:
            if length * scale < LARGEST:
                yield FIXED_STEPS, [round(step * scale) for step in steps]
            return
        for code, size in _FLOAT_SIZES.items():
            yield code, pack_steps(steps, length, size)

    def _literal(self, where: Any, values: Sequence[Any]) -> Edit:
        classes = set(map(type, values))
        if classes <= SCALARS and (str not in classes or len(values) < 3):
            return [VALUES, where, values]
        palette = dict(zip(map(id, values), values, strict=True))
        if classes <= SCALARS and len(palette) * 2 > len(values):
            return [VALUES, where, values]
        numbers = dict(zip(palette, count()))
        packed = self._codec.pack(list(palette.values()))
        return [PALETTE, where, [packed, list(map(numbers.__getitem__, map(id, values)))]]

    def _decoded(self, code: int, olds: Sequence[Any], data: Any) -> list[Any]:
        if code in _FLOAT_SIZES:
            return list(map(add, olds, unpack_steps(data, len(olds), _FLOAT_SIZES[code])))
        if code == VALUES:
            return list(data)
        if code == INT_STEPS:
            return list(map(add, olds, data))
        if code == FIXED_STEPS:
            scale = self._scale
            return [
                (round(old * scale) + step) / scale for old, step in zip(olds, data, strict=True)
            ]
        if code == PALETTE:
            return list(pick(self._codec.unpack(data[0]), data[1]))
        if code == PATCHES:
            return list(map(_patched, olds, data))
        raise ValueError(f"there is no edit {code!r:.20}")


def write_rows(rows: Sequence[int], size: int) -> list[int] | bytes:
    """The gaps between the rows, or one bit for each row of the column if that is shorter."""
    if len(rows) * 8 < size + 8:
        return list(map(sub, rows, [0, *rows]))
    digits = replaced(bytearray(b"0" * size), rows, b"1" * len(rows))  # type: ignore[arg-type]
    return int(bytes(digits[::-1]), 2).to_bytes((size + 7) // 8, "little")


def read_rows(where: Any, size: int, new_rows: list[int]) -> Sequence[int]:
    if where is NEW_ROWS:
        return new_rows
    if where is KEPT_ROWS:
        return list(filterfalse(set(new_rows).__contains__, range(size)))
    if isinstance(where, bytes):
        return rows_where(map("1".__eq__, reversed(f"{int.from_bytes(where, 'little'):b}")))
    return list(accumulate(where))


def _patches(old: Any, new: Any) -> Any:
    """For long bytes or text: the new length, then each offset and what goes there. Else `new`."""
    starts, width = [0], len(new)
    for block in _PATCH_BLOCKS:
        if block == _PATCH_BLOCKS[-1] and len(starts) * width * 4 > len(new) * 3:
            return new
        offsets = (
            at for start in starts for at in range(start, min(start + width, len(new)), block)
        )
        starts = [at for at in offsets if old[at : at + block] != new[at : at + block]]
        width = block
    return [len(new), *(part for at in starts for part in (at, new[at : at + width]))]


def _patched(old: Any, patches: Any) -> Any:
    if not isinstance(patches, list):
        return patches
    pieces: list[Any] = []
    done = 0
    for at, data in zip(patches[1::2], patches[2::2], strict=True):
        pieces += old[done:at], data
        done = at + len(data)
    return old[:0].join([*pieces, old[done : patches[0]]])
