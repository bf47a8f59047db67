"""The programs in the README and under docs/ run, and do what they say."""

import contextlib
import importlib.util
import re
import runpy
from types import SimpleNamespace

import pygame
import pytest

from game_net import Message, Session
from game_net.testing import Link
from tests.touching import record, start
from tests.waiting import PATIENCE_S, ROOT, free_port, next_event, python, run_python, until

EXAMPLES = ROOT / "docs/examples"


def code_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def cursors(tmp_path):
    program = tmp_path / "cursors.py"
    program.write_text(code_blocks("README.md")[1])
    return program


@pytest.fixture
def window(tmp_path):
    """Opens a program's window; each is closed at the end, and must exit cleanly."""
    port, processes = free_port(), []

    def open_window(program):
        joining = [f"ws://127.0.0.1:{port}"] if processes else []
        process = stack.enter_context(
            python(ROOT / "tests/docs/autoplay.py", port, program, *joining)
        )
        processes.append(process)
        printed = []

        def frame():
            print(tmp_path / "frame.bmp", file=process.stdin, flush=True)
            while (line := process.stdout.readline()) != "saved\n":
                assert line, process.stderr.read()
                printed.append(line)
            return pygame.image.load(tmp_path / "frame.bmp")

        frame()
        return SimpleNamespace(frame=frame, printed=printed, url=f"127.0.0.1:{port}")

    with contextlib.ExitStack() as stack:
        yield open_window
        for process in reversed(processes):
            assert (process.communicate(timeout=PATIENCE_S)[1], process.returncode) == ("", 0)


def blobs(picture, colour):
    return pygame.mask.from_threshold(picture, pygame.Color(colour), (9, 9, 9)).get_bounding_rects()


def test_the_readme_program_is_short_and_shows_each_player_the_others_cursor(window, cursors):
    assert len(cursors.read_text().splitlines()) < 20
    for player in (window(cursors), window(cursors)):
        [dot] = until(lambda: blobs(player.frame(), "gold"))  # noqa: B023
        assert dot.center == (200, 150)


def test_the_readmes_clock_and_reconciler_do_what_it_says():
    code, output, _ = run_python("-c", code_blocks("README.md")[0])
    assert (code, output.splitlines()[-1]) == (0, "[54, 0]")


def test_the_tutorial_starts_from_a_game_that_runs(window):
    game = window(EXAMPLES / "dots_offline.py")
    assert until(lambda: blobs(game.frame(), "white")[0].x > 330)


def test_the_tutorial_ends_under_60_lines_with_two_players_on_screen(window):
    program = (EXAMPLES / "dots.py").read_text()
    assert len(program.splitlines()) < 60
    assert all(block in program for block in code_blocks("docs/tutorial.md")[1:])
    host = window(EXAMPLES / "dots.py")
    until(lambda: any(dot.x > 325 for dot in blobs(host.frame(), "white")))
    game = runpy.run_path(EXAMPLES / "dots.py")["Dots"]
    with Session(host.url, game=game) as guest:
        until(lambda: (guest.update(), guest.play(game.Input()).players.get(1))[1])
        assert until(lambda: any(dot.center == (320, 240) for dot in blobs(host.frame(), "white")))


def test_pong_shows_two_paddles_and_a_ball(window):
    _, guest = window(EXAMPLES / "pong.py"), window(EXAMPLES / "pong.py")
    assert until(lambda: sum(blob.height == 90 for blob in blobs(guest.frame(), "white")) == 2)


def test_pong_goes_online_in_under_70_lines_with_its_step_as_it_was(window):
    offline, online = ((EXAMPLES / name).read_text() for name in ("pong_offline.py", "pong.py"))
    assert len(online.splitlines()) < 70
    assert offline[offline.index("    def step") : offline.index("def main")] in online
    assert all(block in online for block in code_blocks("docs/rollback.md")[:2])
    assert len(blobs(window(EXAMPLES / "pong_offline.py").frame(), "white")) == 3


def example(name):
    return SimpleNamespace(**runpy.run_path(EXAMPLES / name))


@pytest.mark.parametrize("link", ["lan", Link(100, 10)], ids=str)
def test_pongs_ball_bounces_where_the_player_sees_it(link):
    pong = example("pong.py")
    stepper, (left, right) = start(pong.Pong, link)

    def chase(client):
        gap = client.scene.world["ball"].centery - client.scene.me.centery
        return pong.Keys((gap > 20) - (gap < -20))

    left.input, right.input = (lambda: chase(left)), (lambda: chase(right))
    stepper.run(3000)
    score, scenes = list(stepper.game().world["score"]), record(left)
    stepper.run(12_000)
    nearest = min(scene.world["ball"].left for scene in scenes)
    assert stepper.game().world["score"] == score
    assert nearest == pytest.approx(left.scene.me.right, abs=7)  # it moves 7 px a step
    left.input = lambda: pong.Keys(1 if left.scene.world["ball"].centery < 200 else -1)
    stepper.run(12_000)
    assert left.scene.world["score"][1] > score[1]


def test_the_pymunk_game_shows_its_crates(window):
    _, guest = window(EXAMPLES / "crates.py"), window(EXAMPLES / "crates.py")
    assert until(lambda: all(blobs(guest.frame(), name) for name in ("peru", "white", "tomato")))


def test_the_pymunk_game_predicts_a_push_exactly():
    crates = example("crates.py")
    stepper, (pusher, watcher) = start(crates.Crates, Link(100, 10))
    pusher.input = crates.Keys(dx=1)
    stepper.run(3000)
    pusher.input = crates.Keys()
    stepper.run(5000)
    assert stepper.game().world[3].x > 500
    assert pusher.replica.corrections == 0
    assert watcher.scene.world[3].x == pytest.approx(stepper.game().world[3].x, abs=0.1)


def test_the_cave_shows_its_tiles_lift_and_heroes(window):
    _, guest = window(EXAMPLES / "cave.py"), window(EXAMPLES / "cave.py")
    assert until(lambda: all(blobs(guest.frame(), name) for name in ("sienna", "skyblue", "white")))


@pytest.mark.parametrize("link", ["cable", "mobile"])
def test_in_the_cave_a_hero_shoots_through_a_wall_and_rides_the_lift_uncorrected(link):
    cave = example("cave.py")
    stepper, (player,) = start(cave.Cave, link, players=1)
    player.input = cave.Keys(fire=True)
    stepper.run(3000)
    player.input = cave.Keys()
    stepper.run(3000)
    assert "".join(player.scene.world["tiles"][8]) == "#              #"
    corrections, player.input = player.replica.corrections, cave.Keys(dx=1)
    stepper.run(10_000)
    scenes = record(player)
    stepper.run(8000)
    gaps = [cave.lift_at(scene.tick).top - scene.me.y - cave.SIZE for scene in scenes]
    assert min(scene.me.y for scene in scenes) < 4 * cave.TILE
    assert max(map(abs, gaps)) <= 1
    assert corrections == 0
    assert player.replica.corrections == 0


def test_a_late_joiner_seeks_into_the_song(window):
    def seek_ms(player):
        return float(until(lambda: (player.frame(), player.printed)[1])[0].split()[2])

    host = window(EXAMPLES / "song.py")
    seek_ms(host)
    with Session(host.url) as watcher:
        start_ms = next_event(watcher, Message).data
        earliest_ms = watcher.server_now() - start_ms
        assert (
            earliest_ms
            < seek_ms(window(EXAMPLES / "song.py"))
            < watcher.server_now() - start_ms + 50
        )


def test_the_platformer_shows_both_heroes_through_its_own_server(window):
    host = window(EXAMPLES / "platformer.py")
    until(lambda: any(hero.x > 200 for hero in blobs(host.frame(), "tomato")))
    guest = window(EXAMPLES / "platformer.py")
    assert until(lambda: len(blobs(guest.frame(), "tomato")) == 2)


PANDA = """
import runpy, sys
sys.modules["pygame"] = None
from panda3d.core import Filename, load_prc_file_data
for setting in ("window-type offscreen", "load-display p3tinydisplay", "audio-library-name null"):
    load_prc_file_data("", setting)
app = runpy.run_path(sys.argv[1])["Cursors"](sys.argv[2])
while not app.others:
    app.task_mgr.step()
print("met")
input()
for _ in range(3):
    app.task_mgr.step()
app.screenshot(Filename.from_os_specific(sys.argv[3]), defaultFilename=False)
print(*next(iter(app.others.values()))[0].get_pos())
"""


@pytest.mark.skipif(not importlib.util.find_spec("panda3d"), reason="panda3d is not installed")
def test_the_panda3d_example_shares_a_room_with_the_pygame_one(window, cursors, tmp_path):
    host, shot = window(cursors), tmp_path / "panda.png"
    with python("-c", PANDA, EXAMPLES / "cursors_3d.py", host.url, shot) as panda:
        assert panda.stdout.readline() == "met\n", panda.stderr.read()
        until(lambda: blobs(host.frame(), "gold"))
        assert panda.communicate("\n", timeout=PATIENCE_S)[0] == "200.0 -150.0 0.0\n"
    picture = pygame.Surface((800, 600))
    picture.blit(pygame.image.load(shot), (0, 0))
    assert blobs(picture, (255, 204, 0))


@pytest.mark.parametrize("page", ["docs/helpers.md", "docs/testing.md", "docs/time.md"])
def test_the_snippets_in_the_manual_run(page):
    assert code_blocks(page)
    code, _, errors = run_python("-c", "\n".join(code_blocks(page)), cwd=EXAMPLES)
    assert (code, errors) == (0, "")


@pytest.mark.parametrize(
    "page, printed",
    [("games", ""), ("turns", "Play(card=9) you do not have that card\n"), ("lobbies", "")],
)
def test_the_code_of_a_how_to_runs(page, printed):
    assert run_python("-c", "".join(code_blocks(f"docs/{page}.md"))) == (0, printed, "")
