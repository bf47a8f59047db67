"""The `game-net` command: serve, web, probe and lag."""

import argparse
import contextlib
import dataclasses
import importlib
import json
import logging
import os
import re
import signal
import ssl
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import msgspec

from game_net.client.urls import DEFAULT_PORT, normalise_url, without_query
from game_net.clock.steady import SteadyClock
from game_net.errors import SessionError
from game_net.game.game import BaseGame
from game_net.game.rules import rules_of
from game_net.hosting import Server
from game_net.protocol.text import without_queries
from game_net.server.limits import Limits
from game_net.session import Session
from game_net.testing import PRESETS, LagProxy, Link
from game_net.transport.background import Background, BatchingSelector
from game_net.web.site import Site

SUMMARY = "offset_ms smoothed_offset_ms error_bound_ms rtt_ms jitter_ms drift_ppm count"
JSON_COUNT = 20  # with nothing on show, waiting for Ctrl-C would look like a hang


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # the first line is where to join
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl-C
    try:
        with contextlib.suppress(KeyboardInterrupt):
            options.run(options)
    except (OSError, ValueError, OverflowError, ModuleNotFoundError) as error:
        print(f"game-net: {without_queries(str(error))}", file=sys.stderr)
        return 1
    return 0


def serve(options: argparse.Namespace) -> None:
    logging.basicConfig(level=options.log, format="%(asctime)s %(levelname)s %(message)s")
    limits = {field.name: getattr(options, field.name) for field in dataclasses.fields(Limits)}
    server = Server(
        options.host,
        options.port,
        game=_load_game(options.game) if options.game else None,
        token=options.token,
        ssl=_server_tls(options.cert, options.key) if options.cert or options.key else None,
        origins=options.allow_origin,
        limits=Limits(**limits),
        options=_read_options(options.options) if options.options else None,
        announce=options.announce,
        web=(site := _pack(options.web, options) if options.web else None),
    )
    service = Background("game-net server", BatchingSelector)
    service.start_serving(lambda: server)  # not `server.start()`: players wait for us to restart
    try:
        only_here = " (from this machine; --host 0.0.0.0 lets others in)"
        note = only_here if options.host == "127.0.0.1" else ""
        lines = [f"Join at {normalise_url(f'{server.url}/{quote(options.room)}')}{note}"]
        if site:
            lines += [f"Or send this link: {server.link(options.room)}", *_list_of(site)]
        _announce("\n".join(lines), service)
    finally:
        service.stop()


def web(options: argparse.Namespace) -> None:
    server = normalise_url(options.server)
    if "?" in server:
        raise ValueError("a page is public, so --server cannot have a query: it may hold a secret")
    site = _pack(options.script, options, server)
    site.check_is_without(os.environ.get("GAME_NET_TOKEN"))
    site.write_to(options.out)
    print("\n".join(_list_of(site)))
    print(f"Wrote {options.out}. Start the server with --allow-origin for wherever you put it.")
    if server.startswith("ws:"):
        print("A page at an https:// address, as on itch.io, can only join a wss:// server.")


def _pack(script: Path, options: argparse.Namespace, server: str | None = None) -> Site:
    given = {name: getattr(options, name) for name in ("runtime", "include", "exclude", "title")}
    return Site(script, server=server, **given)


def _list_of(site: Site) -> list[str]:
    contents = site.contents
    return [
        "Anyone who has the page can read these:",
        *(f"{file.stat().st_size:>12,}  {name}" for name, file in contents.files.items()),
        f"With the libraries {', '.join([*contents.libraries, *contents.compiled])}.",
        *(f"Left out, since it may be secret: {name}" for name in contents.left_out),
    ]


def probe(options: argparse.Namespace) -> None:
    logging.getLogger("game_net").setLevel(logging.ERROR)  # a failure is reported once, at the end
    tls = ssl.create_default_context(cafile=options.ca) if options.ca else None
    wall_clock = SteadyClock(time.time() * 1000)  # so the offset compares the two machines' clocks
    session = Session(options.url, wall_clock, token=options.token, ssl=tls, clock_only=True)
    count = options.count or (JSON_COUNT if options.json else None)
    sync, shown = session.sync, 0
    with session:
        session.wait_synced(options.timeout)
        heard_s = time.monotonic()
        with contextlib.suppress(KeyboardInterrupt):
            while count is None or shown < count:
                session.update()
                if sync.count > shown:
                    shown, heard_s = sync.count, time.monotonic()
                    if not options.json:
                        print(
                            f"{shown:>4} {session.ping_ms:7.2f} ms | {_describe(session)}",
                            flush=True,
                        )
                elif session.ended or time.monotonic() - heard_s > options.timeout:
                    raise SessionError(session.problem or "the server stopped answering")
                else:
                    time.sleep(0.005)
    if options.json:
        print(json.dumps({name: getattr(sync, name) for name in SUMMARY.split()}))
    else:
        address = without_query(session.url)
        print(f"--- {address}: {sync.count} samples, {session.dropped_samples} dropped")
        print(_describe(session))


def lag(options: argparse.Namespace) -> None:
    given = {"delay_ms": options.delay, "jitter_ms": options.jitter, "loss": options.loss}
    changes = {name: value for name, value in given.items() if value is not None}
    if not options.link and not changes:
        raise ValueError("say how bad the link should be: --link, or --delay, --jitter or --loss")
    link = dataclasses.replace(PRESETS.get(options.link, Link()), **changes)
    with LagProxy(options.url, link, options.port) as proxy:
        each_way = f"{link.delay_ms:g} ms, {link.jitter_ms:g} ms of jitter, {link.loss:.1%} loss"
        _announce(f"Join at {proxy.url} (each way: {each_way})", proxy)


def _announce(line: str, service: Background | LagProxy) -> None:
    """Print it, and carry on until interrupted."""
    print(line, flush=True)
    while service.is_running:
        time.sleep(0.2)  # unlike waiting on a lock, Ctrl-C ends this on every system
    raise OSError("stopped by the error above")


def _describe(session: Session) -> str:
    sync = session.sync
    return (
        f"best rtt {sync.rtt_ms:.2f} ms  jitter {sync.jitter_ms:.2f} ms  "
        f"offset {sync.offset_ms:+.2f} ± {sync.error_bound_ms:.2f} ms  "
        f"drift {sync.drift_ppm:+.1f} ppm"
    )


def _load_game(spec: str) -> type[BaseGame]:
    place, _, name = spec.rpartition(":")
    if not place or not name:
        raise ValueError(f"name the game as module:Class, such as pong:Pong, not {spec!r}")
    file = Path(place)
    folder, module_name = (file.parent, file.stem) if file.suffix == ".py" else (Path(), place)
    sys.path.insert(0, str(folder.resolve()))
    try:
        game = getattr(importlib.import_module(module_name), name, None)
    except ModuleNotFoundError as error:
        raise ValueError(f"cannot load {place} from {Path.cwd()}: {error}") from None
    if not (isinstance(game, type) and issubclass(game, BaseGame)):
        raise ValueError(f"{place} has no subclass of game_net.Game or RollbackGame called {name}")
    try:
        rules_of(game)
    except TypeError as error:
        raise ValueError(error) from None
    return game


def _read_options(file: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ValueError(f"{file} must be a JSON object in UTF-8: {error}") from None


def _server_tls(cert: str | None, key: str | None) -> ssl.SSLContext:
    if cert is None:
        raise ValueError("--key needs --cert")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        raise OSError(f"cannot load the PEM certificate {cert} and its key: {error}") from None
    return context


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


def _parser() -> argparse.ArgumentParser:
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
