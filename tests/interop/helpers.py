"""Child processes and waiting, for tests that talk to other programs."""

import subprocess
import threading

from tests.waiting import PATIENCE_S, until


def wait_until(condition, *clients):
    """Keep the clients running until the condition gives something true, and return that."""

    def check():
        for client in clients:
            client.update()
        return condition()

    return until(check, context=clients)


class Player:
    """A session and every event that it has had."""

    def __init__(self, session):
        self.session = session
        self.events = []

    def __repr__(self):
        return f"Player(problem={self.session.problem!r}, last events={self.events[-3:]!r:.500})"

    def update(self):
        self.events += self.session.update()

    def read_clock(self):
        """The estimate of the server's time, and its error bound.

        The bound is not for `server_now()`, which takes up each correction gradually.
        """
        sync = self.session.sync
        bound = sync.error_bound_ms
        estimate = sync.server_time(sync.local_now())
        return estimate, max(bound, sync.error_bound_ms)  # a sample may have come in between

    def got(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


class Program:
    """A child process whose output collects in `lines`. Leaving the `with` block ends it."""

    def __init__(self, *command, env=None):
        self.lines = []
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
        self._reader.join(PATIENCE_S)
        self.process.stdin.close()
        self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line.rstrip())
            print(line[:200].rstrip())  # For pytest's report of a failure.

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def wait_for(self, text, *clients):
        """Return the first line of output that contains the text."""

        def found():
            ended = not self._reader.is_alive()
            line = next((line for line in self.lines if text in line), None)
            assert line or not ended, f"{self.process.args} ended without printing {text!r}"
            return line

        return wait_until(found, *clients)
