import json
import ssl
import sys

import pytest
import trustme

from game_net import ClockSync, Connected, Disconnected, Server, Session, SteadyClock
from tests.games import Field, Keys
from tests.waiting import PATIENCE_S, free_port, game_net, next_event, python, run_python, until


def run(*arguments):
    return run_python("-m", "game_net", *arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_serve_runs_a_game_stops_cleanly_on_sigterm_and_its_clients_come_back():
    arguments = ("serve", "tests.games:Field", "--port", free_port(), "--token", "hunter2")
    with game_net(*arguments) as (first, url), Session(url, game=Field, token="hunter2") as session:
        until(lambda: (session.update(), session.play(Keys()).me)[1])
        first.terminate()
        _, log = first.communicate(timeout=PATIENCE_S)
        assert (first.returncode, "Traceback" in log, "hunter2" in log) == (0, False, False)
        assert next_event(session, Disconnected).reason == "the server is shutting down"
        with game_net(*arguments):
            assert next_event(session, Connected) == Connected(1, resumed=False)


def test_serve_takes_a_certificate_and_probe_can_trust_it(tmp_path):
    authority, ca, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    with game_net("serve", "--port", 0, "--cert", pem, "--key", pem) as (_, url):
        code, output, _ = run("probe", url, "--count", 2, "--ca", ca)
        with Session(url, ssl=ssl.create_default_context(cafile=ca)) as session:
            session.wait_synced(PATIENCE_S)
    assert (code, "rtt" in output.splitlines()[0], "--- wss://" in output) == (0, True, True)


def test_serve_stops_cleanly_on_ctrl_c():
    program = (  # Windows cannot send another process a SIGINT
        "import signal, sys, threading, game_net.cli\n"
        "threading.Thread(target=lambda: (input(), signal.raise_signal(signal.SIGINT))).start()\n"
        "sys.exit(game_net.cli.main(['serve', '--port', '0']))"
    )
    with python("-c", program) as server, Session(server.stdout.readline().split()[2]) as session:
        session.wait_synced(PATIENCE_S)
        assert "Traceback" not in server.communicate("\n", PATIENCE_S)[1]
        assert server.returncode == 0
        assert next_event(session, Disconnected).reason == "the server is shutting down"


def test_probe_through_lag_prints_one_object_named_as_clocksync_is():
    with Server() as server, game_net("lag", server.url, "--delay", "25ms") as (_, url):
        code, output, _ = run("probe", url, "--json", "--count", 3)
    summary = json.loads(output)
    assert (code, summary["count"] >= 3, summary["rtt_ms"] >= 49) == (0, True, True)
    assert all(hasattr(ClockSync(SteadyClock().now), name) for name in summary)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["probe", "127.0.0.1:{port}", "--timeout", "1", "--json"], "127.0.0.1"),
        (["probe", "ftp://host"], "must start with ws://"),
        (["serve", "nothing:Here"], "cannot load nothing"),
        (
            ["serve", "tests/games.py:Runner"],
            "no subclass of game_net.Game or RollbackGame called Runner",
        ),
        (["serve", "--cert", "missing.pem"], "missing.pem"),
        (["serve", "--token", ""], "the token is empty"),
        (["lag", "localhost"], "--link"),
    ],
)
def test_a_failure_is_one_line_and_a_non_zero_exit(arguments, cause):
    code, output, errors = run(*(argument.format(port=free_port()) for argument in arguments))
    assert (code, output, errors.count("\n"), cause in errors) == (1, "", 1, True)


def test_serve_does_not_run_a_script_whose_loop_has_no_guard(tmp_path):
    (script := tmp_path / "eager.py").write_text("print('ran')\nwith Session('x'): pass")
    code, output, errors = run("serve", f"{script}:Game")
    assert (code, output) == (1, "")
    assert "__main__" in errors
