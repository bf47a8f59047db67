"""The page on the game's own port, as any HTTP client sees it."""

import contextlib
import http.client
import time
from random import Random

import pytest

from game_net import Server, Site
from tests.waiting import PATIENCE_S, ROOT, game_net

DOTS = ROOT / "docs/examples/dots.py"
HANDSHAKE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture(scope="module")
def site():
    site = Site(DOTS)
    site.files["large"] = Random(1).randbytes(40_000_000)
    return site


@pytest.fixture(scope="module")
def server(site):
    with Server(web=site) as server:
        yield server


@contextlib.contextmanager
def get(server, path, headers=None, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        connection.request(method, path, headers=headers or {})
        yield connection.getresponse()


def test_the_page_is_served_for_any_room_and_only_once_to_a_browser_that_has_it(server, site):
    with get(server, "/?room=friday") as page:
        assert page.read() == site.files["index.html"]
        assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    with get(server, "/", {"If-None-Match": page.headers["ETag"]}) as again:
        assert again.status == 304


@pytest.mark.parametrize(
    "path",
    [
        "/dots.py",
        "/pyproject.toml",
        "/../pyproject.toml",
        "/%2e%2e/README.md",
        f"/{DOTS.as_posix()}",
        "/%00",
    ],
)
def test_nothing_but_the_packed_files_can_be_fetched(server, path):
    with get(server, path) as answer:
        assert (answer.status, answer.read()) == (404, b"Not found.\n")


def test_a_slow_reader_gets_the_whole_of_a_large_file_and_is_not_buffered_for(server, site):
    with get(server, "/large") as answer:
        time.sleep(1.2)  # longer than a closing WebSocket is given
        transports = [wire._transport for wire in list(server._doorway._wires)]
        assert sum(each.get_write_buffer_size() for each in transports if each) < 500_000
        assert answer.read() == site.files["large"]


def test_its_own_origin_may_connect_and_another_can_ask_why_not(server):
    own, other = {"Origin": server.link().rstrip("/")}, {"Origin": "https://example.org"}
    with get(server, "/", HANDSHAKE | own) as answer:
        assert answer.status == 101
    with get(server, "/", HANDSHAKE | other) as answer:
        assert answer.status == 403
    with get(server, "/?why", other) as answer:
        assert b"--allow-origin" in answer.read()
        assert answer.headers["Access-Control-Allow-Origin"] == "*"


def test_a_server_with_no_page_has_no_origin_of_its_own():
    with Server() as plain:
        own = {"Origin": f"http://127.0.0.1:{plain.port}"}
        with get(plain, "/", HANDSHAKE | own) as answer:
            assert answer.status == 403


def test_serve_prints_a_link_with_the_room_and_without_the_token():
    arguments = ("--web", DOTS, "--room", "café 1", "--port", 0, "--token", "open sesame")
    with game_net("serve", f"{DOTS}:Dots", *arguments) as (process, url):
        site = url.removeprefix("ws://").removesuffix("/caf%C3%A9%201")
        assert (
            process.stdout.readline() == f"Or send this link: http://{site}/?room=caf%C3%A9%201\n"
        )
