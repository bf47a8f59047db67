"""`python -m demo_game`: runs the game, and turns what can go wrong into one line."""

import logging
import os
import sys
from importlib.util import find_spec

from demo_game.options import parse_options


def main() -> str | None:
    """Returns why it failed, if it did."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    options = parse_options()
    logging.getLogger("game_net").setLevel(logging.ERROR)  # the game reports these itself
    if find_spec("pygame") is None:
        return "demo_game: it needs pygame. Install game-net[pygame] or game-net[pygame-ce]"
    try:
        from demo_game.app import run  # in here, because importing it reads the map

        run(options)
    except KeyboardInterrupt:
        pass
    except (OSError, ValueError) as error:
        return f"demo_game: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main())
