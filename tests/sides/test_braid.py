from functools import partial
from random import Random
from types import SimpleNamespace

import pytest

from game_net.protocol.braid import TURN_MS, Braid
from game_net.protocol.messages import MISSING_BUNDLES, Bundle, Part, Send, decode_from_client
from game_net.protocol.unbraid import EARLY_BYTES, Unbraid
from game_net.state.msgpack import encode
from game_net.testing import Link
from game_net.testing.machines import Machine, Path, Socket, Universe


class End:
    def __init__(self, machine, main):
        self.braid, self.heard, self._now = Braid(main, machine.now, machine.later), [], machine.now

    def received(self, payloads, at_ms):
        for payload in payloads:
            if isinstance(bundle := decode_from_client(payload), Bundle):
                self.heard += self.braid.unbraid.take(bundle, at_ms)
            else:
                self.heard.append(payload)

    def closed(self, code, reason):
        pass


@pytest.mark.parametrize("seed", range(20))
def test_every_message_comes_once_and_in_order_while_sides_come_and_go(seed):
    rng, universe = Random(seed), Universe()
    machine = Machine(universe, 0)

    def connection():
        path = Path(universe, Link(rng.choice([1, 20, 150]), 5, rng.choice([0, 0.1, 0.3])), rng)
        near, far = Socket(path.up, machine), Socket(path.down, machine)
        near.other, far.other = far, near
        return near, far

    def listen(sockets):
        for socket, end in zip(sockets, ends, strict=True):
            socket.listener = end

    main, sides = connection(), []
    ends, sent = [End(machine, socket) for socket in main], ([], [])
    listen(main)
    for number in range(600):
        size = rng.choice([0] * 8 + [900, 20_000]) if seed % 2 else 0
        way, data = rng.randrange(2), bytes(size) + str(number).encode()
        message = Part(data, last=True) if rng.random() < 0.03 else Send(data)
        sent[way].append(encode(message))
        ends[way].braid.send(sent[way][-1:])
        if rng.random() < 0.04 and len(sides) < 3:
            sides.append(side := connection())
            listen(side)
            for end, socket in zip(ends, side, strict=True):
                end.braid.add(socket)
        elif rng.random() < 0.02 and sides:
            for end, socket in zip(ends, sides.pop(rng.randrange(len(sides))), strict=True):
                socket.listener = None
                end.braid.remove(socket)
        universe.run_until(universe.now_ms + rng.choice([0, 5, 16, 100]))
    universe.run_until(universe.now_ms + 1e7)
    assert ends[1].heard == sent[0]
    assert ends[0].heard == sent[1]


def test_only_so_much_is_kept_while_an_earlier_message_is_missing():
    unbraid = Unbraid()
    for number in range(1, 1000):
        assert unbraid.take(Bundle(number, number, [bytes(10_000)]), 0) == []
    assert len(unbraid.take(Bundle(0, 0, [b"first"]), 0)) < 2 + EARLY_BYTES / 10_000


def missing_after(*serials):
    unbraid = Unbraid()
    for serial in serials:
        unbraid.take(Bundle(serial, 0, [], serial=serial), 0)
    return unbraid.missing


def test_a_bundle_is_missing_from_when_another_passes_it_until_it_comes():
    assert missing_after(0, 1, 2) == ()
    assert missing_after(0, 2, 5) == (1, 3, 4)
    assert missing_after(0, 2, 5, 3) == (1, 4)


def test_only_recent_bundles_are_missed():
    assert missing_after(0, *range(2, 3 + MISSING_BUNDLES)) == ()
    assert missing_after(0, 2, 2**53) == tuple(range(2**53 - MISSING_BUNDLES, 2**53))


class Sender:
    """A braid of the connections `m`, `a`, `b` and so on, whose far end is played by the test."""

    def __init__(self, names):
        self.now_ms, self.bundles = 0.0, []  # each with its connection, in order of serial
        main, *sides = (SimpleNamespace(send=partial(self._carry, name)) for name in names)
        self.braid = Braid(main, lambda: self.now_ms, lambda *_: None)
        for side in sides:
            self.braid.add(side)

    def turn(self, *, received=0, missing=()):
        """Send a message, and return the connection whose turn it was."""
        self.braid.unbraid.report = Bundle(0, 0, [], received, missing=missing)
        self.now_ms += TURN_MS
        self.braid.send([encode(Send(bytes(1000)))])
        return self.bundles[-1][0]

    def _carry(self, name, bundles):
        self.bundles += [(name, decode_from_client(bundle)) for bundle in bundles]


def test_a_stalled_connection_is_passed_over_until_it_has_recovered():
    sender = Sender("mab")
    assert [sender.turn() for _ in range(3)] == list("mab")
    lost = sender.bundles[-3][1].serial
    assert [sender.turn(missing=(lost,)) for _ in range(4)] == list("abab")
    assert [sender.turn() for _ in range(3)] == list("mab")


def test_a_side_that_rests_to_save_bytes_steps_in_when_confirmations_stop():
    sender = Sender("mabc")
    usual = [sender.turn(received=max(0, sent - 1)) for sent in range(100)]
    assert set(usual[-20:]) == set("ma")
    unconfirmed = [sender.turn(received=98) for _ in range(3)]
    assert unconfirmed[-1] in "bc"
    assert sender.bundles[-1][1].first == 98
