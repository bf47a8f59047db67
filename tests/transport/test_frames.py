"""Our own cutting and wrapping of frames agrees with `websockets`."""

import contextlib
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.frames import Frame, Opcode

from game_net import Server
from game_net.transport.background import BatchingSelector
from game_net.transport.frames import FrameCutter, OtherFrame, frame_of
from tests.waiting import PATIENCE_S

SIZES = st.sampled_from([0, 1, 125, 126, 127, 65_535, 65_536])
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def masked(opcode, data, fin=True):
    return Frame(opcode, data, fin).serialize(mask=True)


@given(SIZES)
def test_a_frame_is_wrapped_as_websockets_would(size):
    assert frame_of(b"x" * size) == Frame(Opcode.BINARY, b"x" * size).serialize(mask=False)


@given(st.lists(SIZES, max_size=5), st.booleans(), st.randoms(use_true_random=False))
def test_frames_are_cut_alike_however_their_bytes_come(sizes, mask, rng):
    payloads = [bytes([number]) * size for number, size in enumerate(sizes)]
    ping = Frame(Opcode.PING, b"hi").serialize(mask=mask)
    data = ping.join(Frame(Opcode.BINARY, payload).serialize(mask=mask) for payload in payloads)
    cutter, pieces = FrameCutter(65_536, are_masked=mask), []
    while data:
        size = rng.choice([1, 1, 3, 200, 50_000])
        pieces, data = pieces + cutter.cut(data[:size]), data[size:]
    assert pieces[::2] == payloads
    assert all(type(piece) is OtherFrame and piece == ping for piece in pieces[1::2])


@pytest.mark.parametrize(
    "frames, answer",
    [
        (
            [
                masked(Opcode.BINARY, b"\x92\x00", False),
                masked(Opcode.PING, b""),
                masked(Opcode.CONT, b"\x01"),
            ],
            b"\x01\x01\xcb",
        ),
        (
            [masked(Opcode.BINARY, b"\x92", False), masked(Opcode.BINARY, b"\x92\x00\x01")],
            b"\x03\xea",
        ),
        ([Frame(Opcode.BINARY, b"\x92\x00\x01").serialize(mask=False)], b"\x03\xea"),
        ([masked(Opcode.BINARY, bytes(300_000))[:20]], b"\x03\xf1"),
    ],
    ids=["a hello in pieces", "interrupted: 1002", "unmasked: 1002", "too long: 1009"],
)
def test_unusual_frames_right_behind_the_handshake_get_websockets_answer(frames, answer):
    with (
        Server() as server,
        socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as raw,
    ):
        raw.sendall(HANDSHAKE + b"".join(frames))
        heard = b""
        while answer not in heard:
            more = raw.recv(999)
            assert more, heard
            heard += more


def test_sockets_are_read_in_batches_only_while_they_are_busy(monkeypatch):
    now_s, sleeps = [100.0], []
    monkeypatch.setattr("game_net.transport.background.time", type("Time", (), {
        "perf_counter": lambda: now_s[0], "sleep": sleeps.append,
    }))  # fmt: skip

    def sleeps_at(reads_per_s):
        for _ in range(2000):
            now_s[0] += 1 / reads_per_s
            sleeps.clear()
            assert selector.select(1)
        return bool(sleeps)

    near, far = socket.socketpair()
    with near, far, contextlib.closing(BatchingSelector()) as selector:
        selector.register(near, 1)
        far.send(b"never read")
        assert [sleeps_at(rate) for rate in (1000, 4000, 1000)] == [False, True, False]
