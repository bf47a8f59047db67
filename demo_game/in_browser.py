"""What the demo's web page runs. The page gives it the server's URL, and then the game's name."""

import sys

from demo_game.app import run
from demo_game.options import parse_options

if __name__ == "__main__":
    _, url, game = sys.argv
    run(parse_options(["--join", url, "--game", game]))
