"""What a session says when it cannot connect, and what it never says."""

import logging
import socket
import socketserver
import ssl

import pytest

from game_net import Server, Session, SteadyClock
from game_net.testing import LagProxy, Link
from tests.client.test_session import failure_of, running
from tests.waiting import PATIENCE_S, game_net, run_python, until

SECRET = "hunter2"
TLS_ALERT = b"\x15\x03\x03\x00\x02\x02\x70"  # unrecognised name


def answering(answer, requests=None):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            request = self.request.recv(9999)
            (requests if requests is not None else []).append(request)
            self.request.sendall(answer)

    return running(socketserver.TCPServer(("127.0.0.1", 0), Handler))


def http(status, header="Server: proxy", body=""):
    return f"HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def first_problem(url, **options):
    """And whether the session has given up."""
    with Session(url, SteadyClock(), **options) as session:
        until(lambda: session.update())
        return session.problem, session.ended


@pytest.mark.parametrize("status", ["408 Timeout", "429 Slow Down", "500 Oops", "521 Is Down"])
def test_a_proxy_in_passing_trouble_is_named_and_tried_again(status):
    with answering(http(status)) as url:
        problem, ended = first_problem(url)
    assert f"HTTP {status[:3]}: {status[4:]}" in problem
    assert not ended


@pytest.mark.parametrize("status", ["301 Moved", "302 Found", "308 Moved"])
def test_a_redirect_says_where_to(status):
    with answering(http(status, f"Location: https://example.org/room?key={SECRET}")) as url:
        problem = failure_of(url)
    assert f"redirects (HTTP {status[:3]}) to https://example.org/room." in problem


def test_a_page_that_echoes_the_query_is_quoted_without_it():
    page = http("403 No", "Content-Type: text/plain", f"Cannot GET /room?key={SECRET}")
    with answering(page) as url:
        assert failure_of(f"{url}/room?key={SECRET}").endswith("HTTP 403: Cannot GET /room")


def test_a_tls_alert_is_named_and_never_answered_with_plain_ws():
    with answering(TLS_ALERT) as url:
        problem, _ = first_problem(f"wss://{url}")
    assert "broke off the TLS handshake" in problem
    assert "ws://" not in problem


def test_nobody_with_a_token_is_told_to_drop_tls():
    with answering(http("400 Bad Request")) as url:
        assert "use ws://" in failure_of(f"wss://{url}")
        assert "ws://" not in failure_of(f"wss://{url}", token=SECRET)
        assert "ws://" not in failure_of(f"wss://{url}/?key={SECRET}")


def test_certificates_are_checked_against_the_systems_store_and_not_pythons():
    from game_net.transport.tcp import system_trust

    assert type(system_trust()).__module__.startswith("truststore")
    assert system_trust().verify_mode == ssl.CERT_REQUIRED
    assert system_trust().check_hostname


def test_a_name_whose_first_address_is_silent_connects_by_the_next(monkeypatch):
    import asyncio

    connect = asyncio.SelectorEventLoop.sock_connect

    async def connect_or_hang(loop, sock, address):
        await (asyncio.Future() if address[1] == 9 else connect(loop, sock, address))

    with Server() as server:
        found = [(2, 1, 0, "", ("127.0.0.1", port)) for port in (9, server.port)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
        monkeypatch.setattr(asyncio.SelectorEventLoop, "sock_connect", connect_or_hang)
        with Session("localhost", SteadyClock()) as session:
            session.wait_synced(PATIENCE_S)
            assert session.connected


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Session(f"ftp://host/room?key={SECRET}"),
        lambda: Session(f"host:port?key={SECRET}"),
        lambda: Session(f"host:port?mail=me@{SECRET}"),
        lambda: Session(f"ws://me:{SECRET}@host"),
        lambda: Session(f"host?key={SECRET}".encode()),
        lambda: Session(f"host?key={SECRET}", 8765),
        lambda: Session("localhost", SECRET),
        lambda: Session("localhost", token=f"{SECRET}\udc80"),
        lambda: Session("localhost", token=SECRET * 9999),
        lambda: Server("127.0.0.1", 0, SECRET),
        lambda: Server(token=SECRET.encode()),
        lambda: Server(token=1234),
        lambda: Server(authenticate=SECRET),
    ],
)
def test_a_mistake_is_refused_at_once_without_quoting_a_secret(mistake):
    with pytest.raises((TypeError, ValueError)) as error:
        mistake()
    assert SECRET not in str(error.value)


def test_a_hook_that_raises_is_logged_by_its_place_and_not_its_message(caplog):
    def look_up(token, name, room):
        return {}[token.upper()]

    caplog.set_level(logging.DEBUG)
    with Server(authenticate=look_up) as server:
        failure_of(server.url, token=SECRET)
    assert "KeyError" in caplog.text
    assert "in look_up" in caplog.text
    assert SECRET not in caplog.text.lower()


@pytest.mark.parametrize(
    "command",
    [
        f"game_net probe {{url}}/room?key={SECRET} --count 1",
        f"game_net probe ftp://host?key={SECRET}",
        f"game_net {{url}}/room?key={SECRET}",
        f"game_net lag {{url}} --token {SECRET}",
        f"demo_game --tokn={SECRET}",
    ],
)
def test_no_command_prints_a_secret(command):
    with Server() as server:
        _, output, errors = run_python("-m", *command.format(url=server.url).split())
    assert output + errors
    assert SECRET not in output + errors


def test_the_lag_proxy_keeps_the_query_out_of_its_url_but_passes_it_on():
    requests = []
    with answering(http("403 No"), requests) as url:
        with game_net("lag", f"{url}/room?key={SECRET}", "--delay", 1) as (_, printed):
            assert printed.endswith("/room")
        with LagProxy(f"{url}/room?key={SECRET}", Link()) as proxy:
            failure_of(proxy.url)
    assert requests[0].startswith(f"GET /room?key={SECRET} HTTP/1.1".encode())
