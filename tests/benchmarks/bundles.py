"""Builds the tutorial's game with PyInstaller and with Nuitka, then hosts and joins with each.

It needs `pip install pyinstaller nuitka`, port 8765 free, and for Nuitka a C compiler and patchelf.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from game_net import Session
from tests.benchmarks.report import table
from tests.waiting import ROOT, until

DOTS = ROOT / "docs/examples/dots.py"
BUILDS = {
    "PyInstaller": (["PyInstaller", "--onefile"], "dist/dots"),
    "Nuitka": (["nuitka", "--standalone"], "dots.dist/dots.bin"),
}


def players_seen(arguments, program):
    """By a session of our own, once one copy of the program hosts and another has joined."""
    with tempfile.TemporaryDirectory() as folder:
        build = [sys.executable, "-m", *arguments, DOTS]
        subprocess.run(build, cwd=folder, check=True, capture_output=True, stdin=subprocess.DEVNULL)
        options = {"env": os.environ | {"SDL_VIDEODRIVER": "dummy"}, "stdout": subprocess.DEVNULL}
        copies = [
            subprocess.Popen([Path(folder, program), *url], **options)
            for url in ([], ["localhost"])
        ]
        try:
            game = runpy.run_path(DOTS)["Dots"]
            with Session("localhost", game=game) as session:
                until(lambda: (session.update(), len(session.play(game.Input()).players))[1] == 3)
                return len(session.players) - 1
        finally:
            for copy in copies:
                copy.terminate()
                copy.wait()


def main():
    rows = ((name, players_seen(*build)) for name, build in BUILDS.items())
    table("Bundles", ["Built with", "Its players in the room"], rows)


if __name__ == "__main__":
    main()
