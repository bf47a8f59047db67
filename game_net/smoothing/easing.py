"""Hides the corrections to a whole predicted world, by drawing things a shrinking way off.

Only positions and angles are eased. A timer or a speed that lingered would show what never was.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from game_net.smoothing.stride import SNAP_STEPS
from game_net.state.blend import COORDINATES, Blend, Rule
from game_net.state.pictures.alignment import pick, rows_where
from game_net.state.pictures.columns import Collections, Column, Leaves, Mixed, Records, groups_of
from game_net.state.pictures.forms import Form, Layout
from game_net.state.pictures.motion import motion_between
from game_net.state.positions import POSITION_NAMES
from game_net.state.shapes import Kind

FADE_MS = 100.0  # a correction shrinks by a factor of e in this time
GONE = 0.02  # of a usual step: a smaller offset cannot be seen
_PLACES = (Kind.VECTOR, Kind.RECT)

Path = tuple[Form | str, ...]
"""The forms and field names that lead to a column."""


@dataclass
class _Offsets:
    pace: float
    by_id: dict[int, float] = field(default_factory=dict)


class Easing:
    def __init__(self, blend: Blend) -> None:
        self._blend = blend
        self._offsets: dict[Path, _Offsets] = {}
        self._roles: dict[Path, tuple[Rule, bool]] = {}

    def corrected(self, before: Column, after: Column) -> float:
        """Take two pictures of one tick. Returns how far the worst-hit position has moved."""
        olds, news = dict(self._eased(before, ())), dict(self._eased(after, ()))
        paces = [leaves.pace for path, leaves in news.items() if not self._roles[path][0].is_angle]
        quickest, squares = max(paces, default=0.0), dict[tuple[Path, int], float]()
        for path, leaves in news.items():
            rule, _ = self._roles[path]
            motion = motion_between(leaves, olds.get(path, leaves), rule)
            if motion is None:
                continue
            pace = motion.pace if rule.is_angle else quickest
            limit = math.inf if rule.is_angle else self._blend.snap or SNAP_STEPS * pace
            offsets = self._offsets.setdefault(path, _Offsets(pace))
            offsets.pace = pace
            for id, step in zip(pick(leaves.ids, motion.rows), motion.steps, strict=True):
                offsets.by_id[id] = offsets.by_id.get(id, 0.0) + step if abs(step) <= limit else 0.0
                if not rule.is_angle:
                    squares[path[:-2], id] = squares.get((path[:-2], id), 0.0) + step * step
        distance = math.sqrt(max(squares.values(), default=0.0))
        return distance if distance > GONE * quickest else 0.0

    def fade(self, elapsed_ms: float) -> None:
        kept = math.exp(-elapsed_ms / FADE_MS)
        for path, offsets in list(self._offsets.items()):
            least = GONE * offsets.pace or math.inf
            offsets.by_id = {id: o * kept for id, o in offsets.by_id.items() if abs(o) > least}
            if not offsets.by_id:
                del self._offsets[path]

    def shown(self, picture: Column) -> Column:
        """The picture, with what is left of each correction in it."""
        paths = {path[:length] for path in self._offsets for length in range(len(path) + 1)}
        return self._nudged(picture, (), paths) if paths else picture

    def _nudged(self, column: Column, path: Path, paths: set[Path]) -> Column:
        if isinstance(column, Mixed):
            groups = [self._nudged(group, path, paths) for group in column.groups.values()]
            return Mixed(
                column.ids, column.forms, {f: g for e in groups for f, g in groups_of(e).items()}
            )
        if (path := (*path, column.form)) not in paths:
            return column
        if isinstance(column, Records):
            fields = {n: self._nudged(part, (*path, n), paths) for n, part in column.fields.items()}
            return Records(column.form, column.ids, fields)
        if isinstance(column, Collections):
            items = self._nudged(column.items, path, paths)
            return Collections(column.form, column.ids, column.lengths, items, column.keys)
        values, offsets = column.values.copy(), self._offsets[path].by_id
        for row in rows_where(map(offsets.__contains__, column.ids)):
            if type(value := values[row]) in (int, float):
                offset = offsets[column.ids[row]]
                values[row] = value + (offset if type(value) is float else round(offset))
        return Leaves(column.form, column.ids, values, column.pace)

    def _eased(self, column: Column, path: Path) -> Iterator[tuple[Path, Leaves]]:
        for form, group in groups_of(column).items():
            here = (*path, form)
            if isinstance(group, Records):
                for name, part in group.fields.items():
                    yield from self._eased(part, (*here, name))
            elif isinstance(group, Collections):
                yield from self._eased(group.items, here)
            else:
                if here not in self._roles:
                    self._roles[here] = self._role_of(here)
                if self._roles[here][1]:
                    yield here, group

    def _role_of(self, path: Path) -> tuple[Rule, bool]:
        """How the numbers at the end of a path blend, and whether they are eased."""
        rule, form, is_position = Rule.AS_TYPED, None, False
        for step in path:
            if isinstance(step, Form):
                # A vector or rect that is itself an entity, as in `world["ball"]`.
                is_bare = form is not None and form.layout is Layout.COLLECTION
                form, rule = step, self._blend.rule_for(step.key, rule).inside(step.kind)
                is_position |= step.key in COORDINATES or (is_bare and step.kind in _PLACES)
            elif not step.isdigit():
                rule = self._blend.rule_for(
                    step, rule, form is not None and step in form.float_fields
                )
                is_position = step in COORDINATES or step in POSITION_NAMES
            if rule is Rule.SWITCH:
                return rule, False
        return rule, is_position or rule.is_angle
