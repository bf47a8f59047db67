"""Waiting on real sockets and processes. Deadlines are generous: they only catch hangs."""

import contextlib
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
PATIENCE_S = 30


def until(condition, context=""):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting {context}"
        time.sleep(0.003)
    return result


def next_event(session, kind):
    """Update until an event of this kind comes. Earlier ones are dropped; later ones are kept."""

    def look():
        events = session.update()
        for index, event in enumerate(events):
            if isinstance(event, kind):
                session._events[:0] = events[index + 1 :]
                return event
        return None

    return until(look)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def python(*arguments, cwd=ROOT, **options):
    """A Python process with its text piped, which is gone by the end of the block."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-u", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def run_python(*arguments, **options):
    """Its exit code, output and errors."""
    with python(*arguments, **options) as process:
        output, errors = process.communicate(timeout=PATIENCE_S)
        return process.returncode, output, errors


@contextlib.contextmanager
def game_net(*arguments, **options):
    """`game-net serve` or `lag`, and the URL that it prints."""
    with python("-m", "game_net", *arguments, **options) as process:
        line = process.stdout.readline()
        assert line.startswith("Join at "), line + process.stderr.read()
        yield process, line.split()[2]
