"""The page in a real Chromium. `.ci/browser-runtime` makes a folder for $GAME_NET_RUNTIME."""

import contextlib
import functools
import http.server
import json
import runpy
import threading
from hashlib import sha256

import pytest

from demo_game.games import GAMES
from game_net import Away, Left, Limits, Message, Server, Session, Site, SteadyClock
from game_net.web.runtime import LOCK, PYODIDE
from tests.browsers import RUNTIME, chromium, needs_browser, needs_pygame
from tests.interop.helpers import Player
from tests.tables import KINDS, Do, Table
from tests.waiting import PATIENCE_S, ROOT, until

pytestmark = needs_browser

PLAYER = """
import sys, time, tables
from game_net import Message, Session, SteadyClock, list_rooms
game = getattr(tables, sys.argv[2])
with Session(sys.argv[1], SteadyClock(), game=game, name="<b>guest</b>") as session:
    session.command(tables.Play(7))
    while True:
        for event in session.update():
            if isinstance(event, Message):
                session.send([event.data, [room.name for room in list_rooms(sys.argv[1])]])
        session.play(None if game is tables.Table else tables.Keys(1))
        time.sleep(0.016)
"""
# All that a hidden tab does to a page, at its worst: no frames, and no timers.
HIDING = """
for (const name of ["setTimeout", "requestAnimationFrame"]) {
  const plain = window[name];
  window[name] = (callback, ms) => plain(() => window.isHidden || callback(performance.now()), ms);
}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(2 * PATIENCE_S * 1000)
        yield context.new_page()


@pytest.fixture
def pack(tmp_path):
    def pack(code=PLAYER, game=Table, runtime=RUNTIME, **options):
        (tmp_path / "tables.py").write_bytes((ROOT / "tests/tables.py").read_bytes())
        (tmp_path / "main.py").write_text(code)
        return Site(tmp_path / "main.py", runtime=runtime, arguments=[game.__name__], **options)

    return pack


class Desktop(Player):
    def update(self):
        super().update()
        self.scene = self.session.play()

    def sees(self, condition):
        return until(lambda: (self.update(), condition(self.scene))[1], self)


@contextlib.contextmanager
def desktop(url, game, **options):
    with Session(url, SteadyClock(), game=game, **options) as session:
        session.wait_synced(PATIENCE_S)
        yield Desktop(session)


def sees_text(page, text):
    page.get_by_text(text).locator("visible=true").first.wait_for()


@pytest.mark.parametrize("game", KINDS)
def test_a_browser_and_a_desktop_share_a_room(page, pack, game):
    with Server(game=game, web=pack(game=game)) as server, desktop(f"{server.url}/a b", game) as me:
        page.goto(server.link("a b"))
        me.sees(lambda scene: scene.world.get("last") == 7)
        me.sees(lambda scene: game is Table or scene.players[2].x > 20)
        me.session.send("é" * 50_000)
        assert me.sees(lambda _: me.got(Message))[0].data == ["é" * 50_000, ["a b"]]
        page.goto("about:blank")
        assert me.sees(lambda _: me.got(Left)) == [Left(2, "left")]


def test_a_hidden_tab_stays_the_same_player(page, pack):
    server = Server(game=Table, web=pack(), limits=Limits(grace_s=0.5))
    with server, desktop(server.url, Table) as me:
        page.add_init_script(HIDING)
        page.goto(server.link())
        me.sees(lambda scene: 2 in scene.players)
        page.evaluate("window.isHidden = true")
        hidden_ms = me.session.clock.now()
        me.sees(lambda _: me.session.clock.now() > hidden_ms + 7000)
        assert me.got(Away | Left) == []


def test_the_page_asks_for_the_token_and_tells_of_a_kick_as_text(page, pack, caplog):
    server, urls = Server(game=Table, web=pack(), token="open sesame"), []
    page.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url))
    with server, desktop(server.url, Table, token="open sesame") as me:
        page.goto(server.link())
        page.get_by_label("Password").fill("open sesame")
        page.keyboard.press("Enter")
        me.sees(lambda scene: 2 in scene.players)
        me.session.command(Do("kick", "<img src=x> no", other=2))
        sees_text(page, "you were removed from the game: <img src=x> no")
    assert page.locator("img").count() == 0
    assert "sesame" not in " ".join(urls) + caplog.text


def test_a_token_after_the_hash_is_used_and_hidden_and_a_lost_server_is_told(page, pack):
    with Server(game=Table, web=pack(), token="open sesame") as server:
        page.goto(f"{server.link()}#token=open%20sesame")
        until(lambda: server._hub.rooms.members)
        assert page.evaluate("location.href") == server.link()
    sees_text(page, "waiting for the host to come back")


@contextlib.contextmanager
def static_host(site, folder):
    site.write_to(folder)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            host.shutdown()


def test_a_page_on_another_site_is_told_why_its_handshake_was_refused(page, pack, tmp_path):
    with (
        Server(game=Table) as server,
        static_host(pack(server=server.url), tmp_path / "out") as url,
    ):
        page.goto(url)
        sees_text(page, "This origin is not allowed: see --allow-origin")


def test_the_default_page_loads_its_packages_by_pyodides_own_lock_file(page, pack):
    """Pyodide's distribution is played by the runtime's files, under the names that it has."""
    core, wheel = next(RUNTIME.rglob(LOCK)).parent, next(RUNTIME.rglob("msgspec*.whl"))
    lock = json.loads((core / LOCK).read_text())
    lock["packages"]["msgspec"] |= {
        "file_name": wheel.name,
        "sha256": sha256(wheel.read_bytes()).hexdigest(),
    }

    def answer(route):
        name = route.request.url.removeprefix(PYODIDE)
        file = (
            {"json": lock}
            if name == LOCK
            else {"path": wheel if name == wheel.name else core / name}
        )
        route.fulfill(**file, headers={"Access-Control-Allow-Origin": "*"})

    assert f"v{json.loads((core / 'package.json').read_text())['version']}/" in PYODIDE
    page.route(f"{PYODIDE}*", answer)
    with Server(game=Table, web=pack(runtime=None)) as server:
        page.goto(server.link())
        until(lambda: (page.wait_for_timeout(50), server._hub.rooms.members)[1])


@pytest.mark.parametrize(
    "code, text",
    [
        ("def shoot():\n    {}['<i>']\nshoot()", 'File "main.py", line 2, in shoot'),
        ("from game_net import Server\nServer().start()", "a browser cannot host a game"),
        ("raise SystemExit('Thanks for playing')", "Thanks for playing"),
    ],
)
def test_how_a_script_ended_is_shown(page, pack, code, text):
    with Server(web=pack(code)) as server:
        page.goto(server.link())
        sees_text(page, text)


def test_a_browser_without_jspi_is_told_so(page, pack):
    page.add_init_script("delete WebAssembly.Suspending")
    with Server(web=pack()) as server:
        page.goto(server.link())
        sees_text(page, "This browser is too old")


@needs_pygame
def test_dots_is_played_unchanged_by_keyboard_on_a_canvas_that_fits(page):
    script = ROOT / "docs/examples/dots.py"
    game = runpy.run_path(script)["Dots"]
    with (
        Server(game=game, web=Site(script, runtime=RUNTIME)) as server,
        desktop(server.url, game) as me,
    ):
        page.set_viewport_size({"width": 400, "height": 600})
        page.goto(server.link())
        me.sees(lambda scene: 2 in scene.players)
        page.keyboard.down("ArrowDown")
        me.sees(lambda scene: scene.players[2].pos.y > 300)
        assert page.locator("canvas").bounding_box() == {
            "x": 0,
            "y": 150,
            "width": 400,
            "height": 300,
        }


@needs_pygame
@pytest.mark.parametrize("name", GAMES)
def test_a_demo_game_is_played_by_keyboard(page, name):
    site = Site(ROOT / "demo_game/in_browser.py", runtime=RUNTIME, arguments=[name])
    with (
        Server(game=GAMES[name].game, web=site) as server,
        desktop(server.url, GAMES[name].game) as me,
    ):
        page.goto(server.link())
        start = me.sees(lambda scene: [it for id, it in scene.players.items() if id != 1])[0]
        page.keyboard.down("w")
        page.keyboard.down("a")
        me.sees(
            lambda scene: any(
                abs(it.y - start.y) > 3 for id, it in scene.players.items() if id != 1
            )
        )


@needs_pygame
def test_pygames_ways_of_waiting_work_in_a_page(page, pack):
    code = """
import pygame
pygame.init()
pygame.display.set_mode((0, 0), pygame.FULLSCREEN | pygame.SCALED, vsync=1)
pygame.time.set_timer(pygame.USEREVENT, 20, loops=2)
for _ in range(2):
    while pygame.event.wait().type != pygame.USEREVENT: pass
assert pygame.time.wait(30) >= 29
frames = pygame.time.Clock()
assert sum(frames.tick(20) for _ in range(10)) > 450
print("press")
while not pygame.event.peek(pygame.TEXTINPUT):
    pygame.display.flip()
raise SystemExit(f"You typed {pygame.event.get(pygame.TEXTINPUT)[0].text!r}")
"""
    with Server(web=pack(code)) as server:
        with page.expect_console_message(lambda message: message.text == "press"):
            page.goto(server.link())
        page.keyboard.press("Space")
        sees_text(page, "You typed ' '")


@needs_pygame
def test_sound_plays_after_the_first_click(page, pack):
    code = """
import pygame
pygame.init()
pygame.display.set_mode((200, 200))
while pygame.event.wait().type != pygame.MOUSEBUTTONUP: pass
channel = pygame.mixer.Sound(buffer=bytes(range(256)) * 50).play()
while channel.get_busy():
    pygame.time.wait(10)
raise SystemExit("It has been played")
"""
    with Server(web=pack(code)) as server:
        page.goto(server.link())
        page.locator("canvas").click()
        sees_text(page, "It has been played")


def test_input_asks_its_question_in_a_dialog(page, pack):
    page.on("dialog", lambda dialog: dialog.accept(dialog.message.upper()))
    with Server(web=pack("raise SystemExit(input('Your name?'))")) as server:
        page.goto(server.link())
        sees_text(page, "YOUR NAME?")
