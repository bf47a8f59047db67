"""Takes one picture after another of a live state, with no help from the state.

Each scan below keeps the objects that it saw last time. Comparing by identity is quick, exact where
`==` is not (0, 0.0 and False), and runs none of the game's code.
"""

import marshal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, count, pairwise
from operator import is_not
from typing import Any

from game_net.state.blend import Blend
from game_net.state.paths import has_loop
from game_net.state.pictures.alignment import Ids, align, pick
from game_net.state.pictures.columns import (
    ROOT,
    Collections,
    Column,
    Group,
    Leaves,
    Mixed,
    Records,
    groups_of,
    ids_at,
    rows_by_form,
)
from game_net.state.pictures.forms import (
    LEAF,
    SHORT_TUPLE,
    Absent,
    Form,
    Layout,
    form_of,
    tuple_form,
    under_key,
)
from game_net.state.pictures.leaf_scan import LeafScan, Rounding
from game_net.state.pictures.matching import match_items, match_keys
from game_net.state.pictures.undo import Contents, Memento
from game_net.state.privacy import Censor
from game_net.state.shapes import (
    GEOMETRY,
    NESTING,
    SCALARS,
    TOO_DEEP,
    is_foreign_number,
    plain_number,
)

LOOP_DEPTH = 4  # a state that refers back to itself grows with each level, so it is caught early
GRID_CELLS = 256
_NUMBERS = {int, float}


@dataclass
class _Settings:
    rounding: Rounding | float
    blend: Blend | None
    check: Callable[[type], object] | None
    censor: Censor | None
    fresh_ids: Iterator[int]
    forms: dict[type, Form] = field(default_factory=dict)
    leaf_classes: set[type] = field(default_factory=lambda: set(SCALARS))

    def learn(self, cls: type) -> None:
        if self.check and cls is not Absent:
            self.check(cls)
        self.forms[cls] = form = form_of(cls, travels=self.check is not None)
        if form is LEAF:
            self.leaf_classes.add(cls)


class Scanner:
    """Call `scan` with the same state, or its successor, again and again.

    - `blend` is for pictures that will be blended. Dict keys that it names get their own columns.
    - `check` raises for a class that cannot be sent. Without it, pictures stay on this machine.
    - `censor` keeps private fields out of the pictures.
    """

    def __init__(
        self,
        rounding: Rounding | float = Rounding.NONE,
        blend: Blend | None = None,
        check: Callable[[type], object] | None = None,
        censor: Censor | None = None,
    ) -> None:
        self._settings = _Settings(rounding, blend, check, censor, count(1))
        self._root = _ColumnScan(self._settings, 0)

    def scan(self, state: Any) -> Column:
        try:
            return self._root.scan([state], ROOT)
        except Exception:
            self._root = _ColumnScan(self._settings, 0)  # it stopped half-way
            raise

    def memento(self) -> Memento:
        """The live objects as the last scan found them, for `undo.restore`."""
        memento: Memento = {}
        self._root.remember(memento)
        return memento


class _ColumnScan:
    """Sorts a column's values by form, and has each form's group scanned."""

    def __init__(self, settings: _Settings, depth: int, *, is_computed: bool = False) -> None:
        self.is_constant = False
        """Whether the column can change only if its values are replaced."""
        self._settings, self._depth, self._is_computed = settings, depth, is_computed
        self._column: Column = Mixed([], [], {})
        self.values: list[Any] = []
        self._classes: list[type] | None = None  # if they alone decided the forms
        self._forms: list[Form] = []
        self._groups: dict[Form, tuple[_GroupScan, Sequence[int], Ids]] = {}  # each with its rows
        self._only: _GroupScan | None = None  # if there is just one
        self._leaves: LeafScan | None = None  # if it is of leaves

    def scan(self, values: list[Any], ids: Ids, keys: list[Any] | None = None) -> Column:
        same_rows = ids is self._column.ids
        if same_rows and (leaves := self._leaves):  # by far the commonest case
            moved = leaves.changed_rows(values, self._is_computed)
            if not moved and leaves.is_at_rest:
                return self._column
            known = self._settings.leaf_classes
            if self._is_computed or known.issuperset(map(type, pick(values, moved))):
                self._column, self.values = leaves.update(values, moved), values
                self.is_constant = leaves.is_settled
                return self._column
        if self._leaves or not same_rows or any(map(is_not, values, self.values)):
            values = self._sort(values, ids, keys)
        elif self.is_constant:
            return self._column

        if self._only:
            self._column = self._only.scan(values, ids)
            self.is_constant = self._only.is_constant
            return self._column
        before = self._column
        groups = {
            form: scan.scan(list(pick(values, rows)), group_ids)
            for form, (scan, rows, group_ids) in self._groups.items()
        }
        self.is_constant = all(scan.is_constant for scan, _, _ in self._groups.values())
        is_same = isinstance(before, Mixed) and before.forms is self._forms
        if not (is_same and groups_of(before) == groups):
            self._column = Mixed(ids, self._forms, groups)
        return self._column

    def remember(self, memento: Memento) -> None:
        for scan, _, _ in self._groups.values():
            if not isinstance(scan, _LeavesScan):
                scan.remember(memento)

    def _sort(self, values: list[Any], ids: Ids, keys: list[Any] | None) -> list[Any]:
        """Returns the values, with NumPy's numbers and the like made plain."""
        settings, classes = self._settings, list(map(type, values))
        self.values = values
        if ids is self._column.ids and classes == self._classes:
            return values
        distinct = set(classes)
        if any(map(is_foreign_number, distinct - settings.forms.keys())):
            self.values = values = list(map(plain_number, values))
            classes = list(map(type, values))
            distinct = set(classes)
        for cls in distinct - settings.forms.keys():
            settings.learn(cls)

        forms = list(map(settings.forms.__getitem__, classes))
        self._classes = None if tuple in distinct else classes
        if tuple in distinct:
            forms = [
                tuple_form(len(v)) if type(v) is tuple else f
                for v, f in zip(values, forms, strict=True)
            ]
        if keys and settings.blend and not settings.blend.names.isdisjoint(keys):
            named = {key: key for key in settings.blend.names}
            forms = list(map(under_key, forms, map(named.get, keys)))
        if ids is not self._column.ids or forms != self._forms:
            self._regroup(values, ids, forms)
        return values

    def _regroup(self, values: list[Any], ids: Ids, forms: list[Form]) -> None:
        is_uniform = bool(forms) and forms.count(forms[0]) == len(forms)
        before, self._groups, self._forms = self._groups, {}, forms
        rows_of = {forms[0]: range(len(ids))} if is_uniform else rows_by_form(forms)
        for form, rows in rows_of.items():
            scan = before[form][0] if form in before else self._new_scan(form, values)
            self._groups[form] = scan, rows, ids_at(ids, rows, scan.column.ids)
        self._only = self._groups[forms[0]][0] if is_uniform else None
        self._leaves = self._only.leaves if isinstance(self._only, _LeavesScan) else None

    def _new_scan(self, form: Form, values: list[Any]) -> "_GroupScan":
        if form.layout is Layout.LEAF:
            return _LeavesScan(form, self._settings)
        if self._depth > NESTING or (self._depth >= LOOP_DEPTH and has_loop(values)):
            raise ValueError(TOO_DEEP)
        scan = _RecordsScan if form.layout is Layout.RECORD else _CollectionsScan
        return scan(form, self._settings, self._depth + 1)


class _LeavesScan:
    def __init__(self, form: Form, settings: _Settings) -> None:
        self.leaves = LeafScan(form, settings.rounding, settings.blend is not None)

    @property
    def column(self) -> Group:
        return self.leaves.column

    @property
    def is_constant(self) -> bool:
        return self.leaves.is_settled

    def scan(self, values: list[Any], ids: Ids) -> Group:
        if ids is not self.leaves.column.ids:
            self.leaves.realign(values, ids)
        return self.leaves.update(values, self.leaves.changed_rows(values))


class _RecordsScan:
    def __init__(self, form: Form, settings: _Settings, depth: int) -> None:
        self.column, self.is_constant = Records(form, [], {}), False
        self._form, self._settings, self._depth = form, settings, depth
        self._scans: dict[str, _ColumnScan] = {}
        self._objects: list[Any] = []

    def scan(self, values: list[Any], ids: Ids) -> Group:
        form, scans, self._objects = self._form, self._scans, values
        parts = form.split(values, scans.keys())
        if censor := self._settings.censor:
            censor.hide_in_columns(values, parts)
        if parts.keys() != scans.keys():
            scans = self._scans = {name: scans.get(name) or self._new_scan() for name in parts}
        fields = {}
        for name, column in parts.items():
            fields[name] = scans[name].scan(column, ids)
        self.is_constant = form.is_frozen and all(scan.is_constant for scan in scans.values())
        if ids is not self.column.ids or fields != self.column.fields:
            self.column = Records(form, ids, fields)
        return self.column

    def remember(self, memento: Memento) -> None:
        parts = {name: scan.values for name, scan in self._scans.items()}
        memento[self] = Contents(self._form, self.column.ids, self._objects, parts)
        for scan in self._scans.values():
            scan.remember(memento)

    def _new_scan(self) -> _ColumnScan:
        return _ColumnScan(self._settings, self._depth, is_computed=self._form.kind in GEOMETRY)


class _CollectionsScan:
    def __init__(self, form: Form, settings: _Settings, depth: int) -> None:
        self.column, self.is_constant = Collections(form, [], [], Mixed([], [], {}), None), False
        self._form, self._fresh_ids = form, settings.fresh_ids
        self._is_list = form.cls in (list, tuple)
        # What is looked up by its value must keep every bit of it.
        exact = replace(settings, rounding=Rounding.NONE, blend=None)
        self._items = _ColumnScan(exact if form.cls in (set, frozenset) else settings, depth)
        self._keys = _ColumnScan(exact, depth) if form.cls is dict else None
        self._members: list[Any] = []  # keys, or the items of what has none
        self._objects: list[Any] = []
        self._fingerprint: bytes | None = None

    def scan(self, values: list[Any], ids: Ids) -> Group:
        before, known, self._fingerprint = self.column, self._fingerprint, None
        are_same = ids is before.ids and not any(map(is_not, values, self._objects))
        self._objects = values
        if known and are_same and _fingerprint(values) == known:
            self._fingerprint = known
        elif self._scan(values, ids) is before and self._is_still_grid:
            self._fingerprint = _fingerprint(values)
        return self.column

    def remember(self, memento: Memento) -> None:
        parts = {"lengths": self.column.lengths, "members": self._members}
        if self._keys:
            parts["values"] = self._items.values
        memento[self] = Contents(self._form, self.column.ids, self._objects, parts)
        self._items.remember(memento)

    @property
    def _is_still_grid(self) -> bool:
        items = self.column.items
        is_plain = self._is_list and isinstance(items, Leaves) and self._items.is_constant
        return is_plain and len(items.ids) >= GRID_CELLS and type(self._members[0]) in _NUMBERS

    def _scan(self, values: list[Any], ids: Ids) -> Group:
        before, lengths, is_one = self.column, list(map(len, values)), len(values) == 1
        members = list(values[0] if is_one else chain.from_iterable(values))
        has_same_rows = ids is before.ids and lengths == before.lengths
        is_untouched = has_same_rows and not any(map(is_not, members, self._members))
        item_ids, items, keys = before.items.ids, before.items, before.keys
        if not (is_untouched or (has_same_rows and self._are_points(members, lengths))):
            item_ids = self._match(members, lengths, ids)
        if not is_untouched:
            self._members = members

        if self._keys is None and not (is_untouched and self._items.is_constant):
            items = self._items.scan(members, item_ids)
        elif self._keys:
            if not (is_untouched and self._keys.is_constant):
                keys = self._keys.scan(members, item_ids)
            held = values[0].values() if is_one else chain.from_iterable(map(dict.values, values))
            items = self._items.scan(list(held), item_ids, members)
        self.is_constant = self._form.is_frozen and self._items.is_constant
        if not (has_same_rows and items is before.items and keys is before.keys):
            self.column = Collections(self._form, ids, lengths, items, keys)
        return self.column

    def _are_points(self, members: list[Any], lengths: list[int]) -> bool:
        """Such as `[x, y]`, whose numbers are told apart by position alone."""
        is_short = self._is_list and max(lengths) <= SHORT_TUPLE
        return is_short and _NUMBERS.issuperset(map(type, members))

    def _match(self, members: list[Any], lengths: list[int], ids: Ids) -> Ids:
        before, match = self.column, match_items if self._is_list else match_keys
        old_members, old_ids = self._members, before.items.ids
        spans: list[Any] = list(pairwise(accumulate(before.lengths, initial=0)))
        if ids is not before.ids:
            spans = align(before.ids, ids).rearranged(spans, [(0, 0)] * len(ids))
        item_ids: Ids = []
        new_spans = pairwise(accumulate(lengths, initial=0))
        for (start, end), (first, last) in zip(spans, new_spans, strict=True):
            old, new = old_members[start:end], members[first:last]
            if len(old) == len(new) and not any(map(is_not, old, new)):
                item_ids += old_ids[start:end]
            else:
                item_ids += match(old, old_ids[start:end], new, self._fresh_ids)
        return old_ids if item_ids == old_ids else item_ids


def _fingerprint(grid: list[Any]) -> bytes | None:
    """Every number and its type, in a quarter of the time that a scan takes."""
    try:
        return marshal.dumps(grid, 2)  # later versions also record which objects are shared
    except ValueError:  # it holds something else as well
        return None


_GroupScan = _LeavesScan | _RecordsScan | _CollectionsScan
