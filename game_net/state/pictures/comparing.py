"""Whether two pictures from different scanners show the same state."""

from game_net.state.pictures.columns import Collections, Column, Leaves, Mixed, Records
from game_net.state.pictures.forms import name_of


def show_the_same(a: Column | None, b: Column | None) -> bool:
    if isinstance(a, Mixed) and isinstance(b, Mixed):
        if len(a.groups) != len(b.groups) or a.places() != b.places():
            return False
        twins = dict(zip(a.groups, b.groups, strict=True))
        same_forms = list(map(twins.__getitem__, a.forms)) == b.forms
        return same_forms and all(map(show_the_same, a.groups.values(), b.groups.values()))
    if a is None or b is None or isinstance(a, Mixed) or isinstance(b, Mixed):
        return a is b
    if name_of(a.form) != name_of(b.form):
        return False
    if isinstance(a, Leaves) and isinstance(b, Leaves):
        return a.values == b.values and list(map(type, a.values)) == list(map(type, b.values))
    if isinstance(a, Records) and isinstance(b, Records):
        same_names = a.fields.keys() == b.fields.keys()
        return same_names and all(show_the_same(a.fields[n], b.fields[n]) for n in a.fields)
    assert isinstance(a, Collections) and isinstance(b, Collections)
    return a.lengths == b.lengths and all(map(show_the_same, (a.items, a.keys), (b.items, b.keys)))
