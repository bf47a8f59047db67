"""The `game-net` command."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence

from game_net.cli.arguments import make_parser
from game_net.protocol.text import without_queries


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # the first line is where to join
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl-C
    try:
        with contextlib.suppress(KeyboardInterrupt):
            options.run(options)
    except (OSError, ValueError, OverflowError, ModuleNotFoundError) as error:
        print(f"game-net: {without_queries(str(error))}", file=sys.stderr)
        return 1
    return 0
