"""Pictures: a state at one moment, held so that comparing and blending two is cheap.

A picture keeps values in *columns*. The `hp` of every enemy is one list, wherever in the state
those enemies are, so Python runs once for each kind of thing and C once for each thing.
A picture never changes, and the next one shares every column that stayed the same.

    scanner.py    a live state  ->  a picture
    painter.py    a picture     ->  a new state
    segment.py    two pictures  ->  a new state, for any moment between them
"""
