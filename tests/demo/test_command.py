import os
import socket
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

from demo_game.options import parse_options
from demo_game.rules import Arena
from game_net import Server, Session, SteadyClock

ROOT = Path(__file__).parents[2]
SCREEN_AND_SOUND = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "SDL_AUDIODRIVER")


def python(*arguments, cwd=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in SCREEN_AND_SOUND}
    env = {**inherited, "PYTHONPATH": str(ROOT), **variables}
    command = [sys.executable, "-W", "ignore", *arguments]
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=60)


def only_line(result):
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line


def test_headless_plays_from_any_folder_and_saves_a_screenshot(tmp_path):
    arguments = "--headless --seconds 0.5 --link cable --screenshot shot.png"
    result = python("-m", "demo_game", *arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert "--join ws://127.0.0.1:" in result.stdout
    shot = pygame.image.load(tmp_path / "shot.png")
    assert shot.get_size() == (1280, 720)
    assert len({tuple(shot.get_at((x, 360))) for x in range(1000)}) > 50


def test_it_joins_a_room_of_strangers_with_strange_names():
    names = ["", "W" * 64, "\u0301" * 64, "\u3164", "😀漢字" * 20, "\ufdfd" * 64, "%s {0} \\n"]
    with Server(game=Arena, token="key") as server:
        others = [
            Session(server.url, SteadyClock(), name=n, game=Arena, token="key") for n in names
        ]
        try:
            for other in others:
                other.wait_synced(30)
            arguments = f"--headless --seconds 0.5 --bots 2 --token key --join {server.url}"
            result = python("-m", "demo_game", *arguments.split())
        finally:
            for other in others:
                other.close()
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("driver", ["offscreen", "none-such"])
def test_with_no_display_it_names_headless(driver):
    result = python("-m", "demo_game", "--seconds", "1", SDL_VIDEODRIVER=driver)
    assert "--headless" in only_line(result)


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = python("-m", "demo_game", "--headless", "--port", str(taken.getsockname()[1]))
    assert "already in use" in only_line(result)


def test_a_refusal_is_one_line():
    with Server(game=Arena, token="key") as server:
        result = python("-m", "demo_game", "--headless", "--seconds", "1", "--join", server.url)
    assert "token" in only_line(result)


@pytest.mark.parametrize(
    "arguments",
    ["--bots -1", "--link slow", "--seconds nan", "--join here --host", "--screenshot no/such.png"],
)
def test_a_bad_argument_is_one_line_that_names_it(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse_options(arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert arguments.split()[0] in line


def test_only_host_lets_other_machines_in():
    assert parse_options([]).host == "127.0.0.1"
    assert parse_options(["--host"]).host == "0.0.0.0"


def test_the_rules_and_the_bots_need_no_pygame():
    code = "import sys; sys.modules['pygame'] = None; import demo_game.rules, demo_game.bots"
    assert python("-c", code).returncode == 0
