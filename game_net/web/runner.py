"""Runs a game's script inside its page, and tells the page how that is going."""

import builtins
import os
import runpy
import sys
import traceback
import weakref
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pyodide.ffi import create_once_callable

import game_net
from game_net.client.urls import normalise_url
from game_net.errors import NotInBrowserError, SessionError
from game_net.protocol.endings import Ending
from game_net.session import Session

GAME = Path("/site/game")
WATCH_MS = 250


def run(page: Any, url: str, token: str | None) -> None:
    settings = page.settings
    script, folder = GAME / settings.script, GAME / settings.folder
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    sys.path[:0] = [str(GAME / each) for each in settings.path]
    sys.argv = [script.name, url, *settings.arguments]
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    builtins.input = lambda question="": page.ask(str(question))
    _watch_sessions(page, url, token)
    try:
        if find_spec("pygame"):
            from game_net.web.pygame_in_page import fit_pygame

            fit_pygame(page)
        if settings.module:
            runpy.run_module(settings.module, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(str(script), run_name="__main__")
        page.finished("")
    except SystemExit as exit:
        page.finished(exit.code if isinstance(exit.code, str) else "")
    except (SessionError, NotInBrowserError) as error:
        page.finished(str(error))
    except Exception as error:
        page.crashed(f"{type(error).__name__}: {error}", _own_traceback(error))


def _watch_sessions(page: Any, server_url: str, page_token: str | None) -> None:
    """The game's code knows nothing of the page, so its `Session` does."""

    class PageSession(Session[Any, Any]):
        def __init__(self, url: str, *arguments: Any, **options: Any) -> None:
            if not options.get("token") and _site_of(url) == _site_of(server_url):
                options["token"] = page_token
            super().__init__(url, *arguments, **options)
            newest[:] = [weakref.ref(self)]

        def __class_getitem__(cls, types: Any) -> Any:
            return cls

        def close(self) -> None:
            look()  # in case the game is about to quit for what has happened
            super().close()

    def look() -> None:
        if session := newest and newest[0]():
            is_closed = session.ending is Ending.CLOSED
            page.connection("" if is_closed else session.problem or "", str(session.ending or ""))

    def keep_looking() -> None:
        look()
        page.later(WATCH_MS, create_once_callable(keep_looking))

    newest: list[weakref.ref[PageSession]] = []
    game_net.Session = PageSession  # type: ignore[misc]
    keep_looking()


def _site_of(url: str) -> tuple[str, str]:
    return urlsplit(normalise_url(url))[:2]


def _own_traceback(error: Exception) -> str:
    """From the game's first frame on."""
    frames = error.__traceback__
    while frames and not frames.tb_frame.f_code.co_filename.startswith(str(GAME)):
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames or error.__traceback__)
    return "".join(lines).replace(f"{GAME}/", "")
