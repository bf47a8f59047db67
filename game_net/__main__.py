"""`python -m game_net` is `game-net`, for when that is not on the PATH."""

import sys

from game_net.cli import main

sys.exit(main())
