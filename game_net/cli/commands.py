"""What `game-net` does: serve, web, probe and lag."""

import argparse
import contextlib
import dataclasses
import json
import logging
import os
import ssl
import time
from pathlib import Path
from urllib.parse import quote

from game_net.cli.loading import load_game, read_options, server_tls
from game_net.client.urls import normalise_url, without_query
from game_net.clock.steady import SteadyClock
from game_net.errors import SessionError
from game_net.hosting import Server
from game_net.server.limits import Limits
from game_net.session import Session
from game_net.testing import PRESETS, LagProxy, Link
from game_net.transport.background import Background, BatchingSelector
from game_net.web.site import Site

SUMMARY = "offset_ms smoothed_offset_ms error_bound_ms rtt_ms jitter_ms drift_ppm count"
JSON_COUNT = 20  # with nothing on show, waiting for Ctrl-C would look like a hang


def serve(options: argparse.Namespace) -> None:
    logging.basicConfig(level=options.log, format="%(asctime)s %(levelname)s %(message)s")
    limits = {field.name: getattr(options, field.name) for field in dataclasses.fields(Limits)}
    server = Server(
        options.host,
        options.port,
        game=load_game(options.game) if options.game else None,
        token=options.token,
        ssl=server_tls(options.cert, options.key) if options.cert or options.key else None,
        origins=options.allow_origin,
        limits=Limits(**limits),
        options=read_options(options.options) if options.options else None,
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
        *(f"Not found, so importing it may fail: {name}" for name in contents.missing),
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
