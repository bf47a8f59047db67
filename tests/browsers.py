"""A real Chromium, which can reach nothing but this machine."""

import contextlib
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

RUNTIME = Path(given).resolve() if (given := os.environ.get("GAME_NET_RUNTIME")) else None
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
HAS_PYGAME = bool(RUNTIME and any(RUNTIME.rglob("pygame*")))
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

needs_browser = pytest.mark.skipif(
    not (RUNTIME and CHROMIUM and find_spec("playwright")),
    reason="needs Chromium, the extra browser-test, and a Pyodide in $GAME_NET_RUNTIME",
)
needs_pygame = pytest.mark.skipif(not HAS_PYGAME, reason="$GAME_NET_RUNTIME has no pygame")


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
