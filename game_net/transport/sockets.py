"""The driver for clients on this kind of machine."""

import sys

if sys.platform == "emscripten":
    from game_net.transport.browser import BrowserDriver as Sockets
else:
    from game_net.transport.driver import ThreadDriver as Sockets

__all__ = ["Sockets"]
