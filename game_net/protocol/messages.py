"""Every message on the wire: a MessagePack array of a tag and then the fields, in order."""

import contextlib
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw

from game_net.errors import ProtocolError
from game_net.protocol.endings import Ending, Rejection
from game_net.protocol.limits import HOLD_MS, KEY_CHARS, NAME_CHARS
from game_net.state.msgpack import decode_with, encode

VERSION = 1
SUBPROTOCOL = "game-net"
LIST_PATH = ".rooms"  # where rooms are listed, so that a proxy can ask each of its backends
BUNDLE_MESSAGES, MISSING_BUNDLES = 64, 32
GAME = 0  # the sender of a game's events; players count from 1

Count = Annotated[int, Meta(ge=0, le=2**53)]
Time = Annotated[float, Meta(ge=-1e16, le=1e16)]  # which also rules out NaN
Name = Annotated[str, Meta(max_length=NAME_CHARS)]
ShortText = Annotated[str, Meta(max_length=KEY_CHARS)]


class _Message(msgspec.Struct, array_like=True, gc=False):
    pass


class Hello(_Message, tag=0):
    version: int
    name: Name = ""
    token: str | None = None
    game: str | None = None
    resume: str | None = None
    received: Count = 0
    clock_only: bool = False
    join_key: ShortText | None = None
    abandon: str | None = None
    parts: bool = False
    notices: bool = False
    identity: ShortText | None = None
    create: bool = True
    list_rooms: bool = False
    side: ShortText | None = None


class Welcome(_Message, tag=1):
    version: int
    received_ms: Time
    replied_ms: Time
    server: str
    id: Count
    players: list[tuple[Count, Name]]
    resume: str
    resumed: bool
    received: Count
    grace_ms: Time
    parts: bool = False
    latest_bytes: Count | None = None
    is_dedicated: bool = True
    side_key: str | None = None


class Ping(_Message, tag=2):
    number: Count
    hold_ms: Annotated[float, Meta(ge=0, le=HOLD_MS)] = 0.0


class Pong(_Message, tag=3):
    number: int
    received_ms: float  # an impossible time costs one sample, not the connection
    replied_ms: float


class Ack(_Message, tag=4):
    received: Count
    snapshot: Count = 0
    arrived_bytes: Count = 0


class Send(_Message, tag=5):
    data: Raw
    server_ms: Time | None = None
    to: Count | None = None
    latest: ShortText | None = None


class Relay(_Message, tag=6):
    sender: Count
    data: Raw
    server_ms: Time
    latest: ShortText | None = None


class Join(_Message, tag=7):
    id: Count
    name: Name


class Leave(_Message, tag=8):
    id: Count
    reason: str


class Inputs(_Message, tag=9):
    first_tick: Count
    inputs: Raw
    shown_ms: Time
    shown_snapshot: Count
    usable_snapshot: Count = 0
    stranded_snapshot: Count = 0


class Snapshot(_Message, tag=10):
    tick: Count
    server_ms: Time
    acked_tick: Count
    life: Count
    baseline_age: Count
    world: Raw
    own: Raw
    notes: Raw


class Part(_Message, tag=11):
    data: bytes
    last: bool


class Move(_Message, tag=12):
    player: Count
    tick: Count
    inputs: Raw


class Command(_Message, tag=13):
    kind: ShortText
    fields: Raw


class Refusal(_Message, tag=14):
    kind: ShortText
    fields: Raw
    reason: str


class Absence(_Message, tag=15):
    id: Count
    is_away: bool


class Farewell(_Message, tag=16):
    code: str
    reason: str


class Listing(_Message, tag=17):
    server: str
    rooms: list[tuple[ShortText, Count, Raw]]


class Bundle(_Message, tag=18):
    sent_ms: Count
    first: Count
    messages: Annotated[list[bytes | None], Meta(max_length=BUNDLE_MESSAGES)]
    received: Count = 0
    rescues: Count = 0
    is_queueing: bool = False
    missing: Annotated[tuple[Count, ...], Meta(max_length=MISSING_BUNDLES)] = ()
    serial: Count = 0


Reliable = Relay | Join | Leave | Refusal | Absence
"""Of those from the server."""
FromClient = Hello | Ping | Ack | Send | Inputs | Part | Command | Bundle
FromServer = Reliable | Welcome | Pong | Ack | Snapshot | Part | Move | Farewell | Listing | Bundle

_from_client: msgspec.msgpack.Decoder[FromClient] = msgspec.msgpack.Decoder(FromClient)
_from_server: msgspec.msgpack.Decoder[FromServer] = msgspec.msgpack.Decoder(FromServer)


def decode_from_client(payload: bytes) -> FromClient:
    return decode_with(_from_client, payload)


def decode_from_server(payload: bytes) -> FromServer:
    return decode_with(_from_server, payload)


_PART_START, _PART_ENDS = encode(Part(b"", True))[:2], {True: encode(True), False: encode(False)}


def is_part(payload: bytes, *, last: bool | None = None) -> bool:
    """For a message of our own, without decoding it."""
    return payload.startswith(_PART_START) and (last is None or payload.endswith(_PART_ENDS[last]))


class _Greeting(_Message):
    """All that is promised of a Hello or Welcome in every version of the protocol."""

    kind: Annotated[int, Meta(ge=0, le=1)]
    version: int


_greeting: msgspec.msgpack.Decoder[Any] = msgspec.msgpack.Decoder(_Greeting)


def check_version(first_payload: bytes, sender: str) -> None:
    """Refuse another version before its other fields can be misread."""
    version = VERSION
    with contextlib.suppress(ProtocolError):  # the full decoder says what is wrong
        version = decode_with(_greeting, first_payload).version
    if version != VERSION:
        other = "client" if sender == "server" else "server"
        raise Rejection(
            Ending.WRONG_VERSION,
            f"the {sender} speaks protocol version {version} and the {other} version {VERSION}: "
            "install the same game-net release on both",
        )
