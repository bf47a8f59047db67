"""The command line."""

import argparse
import os
import re
from pathlib import Path
from typing import NoReturn

from game_net.cli.commands import lag, probe, serve, web
from game_net.client.urls import DEFAULT_PORT
from game_net.protocol.text import without_queries
from game_net.server.limits import Limits
from game_net.testing import PRESETS


def milliseconds(text: str) -> float:
    return float(text.strip().lower().removesuffix("ms"))


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value < 1:
        raise argparse.ArgumentTypeError(f"write a loss as 5% or 0.05, not {text}")
    return value


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes what it did not understand, which may be a secret."""
        if message.startswith("unrecognized arguments"):
            flags = re.findall(r"(?<= )--[a-z-]+", message)
            message = f"unrecognized arguments: {' '.join(flags) or 'there are too many'}"
        super().error(without_queries(message))


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="game-net", description="Tools for game_net games.")
    commands = parser.add_subparsers(required=True, metavar="command")
    token = _Parser(add_help=False)
    token.add_argument(
        "--token",
        default=os.environ.get("GAME_NET_TOKEN"),
        help="the secret that players must give. Set $GAME_NET_TOKEN instead: other users of this "
        "machine can see a command line",
    )

    page = _Parser(add_help=False)
    add = page.add_argument_group("the web page").add_argument
    add(
        "--runtime",
        type=Path,
        metavar="DIR",
        help="a Pyodide to carry, so that no other site is used",
    )
    add("--include", action="append", default=[], metavar="PATTERN", help="pack these files too")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="leave these out")
    add("--title", help="default: the script's name")

    command = commands.add_parser("web", parents=[page], help="make a game into a web page")
    command.set_defaults(run=web)
    add = command.add_argument
    add("script", type=Path)
    add("--server", required=True, metavar="URL", help="the script gets it as sys.argv[1]")
    add("--out", type=Path, default=Path("site"), metavar="DIR", help="default: %(default)s")

    command = commands.add_parser("serve", parents=[token, page], help="run a server")
    command.set_defaults(run=serve)
    add = command.add_argument
    add("game", nargs="?", metavar="module:Game", help="a game to run in each room")
    add("--host", default="127.0.0.1", help="0.0.0.0 lets other machines join")
    port = os.environ.get("PORT") or DEFAULT_PORT
    add("--port", type=int, default=port, help=f"default: $PORT or {DEFAULT_PORT}; 0 picks any")
    add("--cert", help="a PEM certificate, to serve wss://")
    add("--key", help="its private key")
    add("--allow-origin", action="append", default=[], help="a web page that may connect, or *")
    add("--options", type=Path, metavar="FILE", help="a JSON object, for the game's self.options")
    add("--web", type=Path, metavar="SCRIPT", help="serve it as a web page, on the same port")
    add("--room", default="", help="the room in the URL and the link that are printed")
    add("--announce", metavar="NAME", help="be found by others on the same network")
    add("--log", default="INFO", type=str.upper, choices=["INFO", "WARNING", "ERROR"])
    limits = command.add_argument_group("limits")
    for name, default in vars(Limits()).items():
        flag = f"--max-{name.replace('_', '-')}"
        limits.add_argument(
            flag, dest=name, type=type(default), default=default, metavar="N", help="%(default)s"
        )

    command = commands.add_parser("probe", parents=[token], help="measure the link and the clock")
    command.set_defaults(run=probe)
    add = command.add_argument
    add("url")
    add("-c", "--count", type=positive, help="stop after this many samples (20 with --json)")
    add("--json", action="store_true", help="print only the summary, as JSON")
    add("--timeout", type=float, default=5.0, metavar="SECONDS", help="default %(default)s")
    add("--ca", help="a PEM certificate to trust")

    command = commands.add_parser("lag", help="run a local proxy with a bad link")
    command.set_defaults(run=lag)
    add = command.add_argument
    add("url")
    add("--link", type=str.lower, choices=PRESETS, help="a preset, which the next three adjust")
    add("--delay", type=milliseconds, metavar="MS", help="each way")
    add("--jitter", type=milliseconds, metavar="MS", help="mean extra delay each way")
    add("--loss", type=share, metavar="SHARE", help="such as 5%% or 0.05")
    add("--port", type=int, default=0, help="default: a free one")
    return parser
