"""Everything of a `Session` but its sockets and thread."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from msgspec import Raw

from game_net.client.connection import Connection, Driver
from game_net.client.events import (
    ClockJump,
    Connected,
    Disconnected,
    Event,
    GameEvent,
    Joined,
    Left,
    Message,
    NotSyncedError,
    SessionLost,
    Synced,
)
from game_net.client.inbox import Arrival
from game_net.client.replica import Replica
from game_net.client.timers import Timer, Timers
from game_net.clock.steady import Clock
from game_net.clock.sync import ClockSync
from game_net.game.game import Game, Scene
from game_net.game.rules import rules_of
from game_net.protocol import messages
from game_net.protocol.limits import KEY_CHARS, MESSAGE_BYTES, NAME_CHARS, printable
from game_net.protocol.messages import ProtocolError
from game_net.state.encoding import PLAIN, Codec

FORGOTTEN_FRAMES = 100


def make_hello(
    name: str, token: str | None, game: type[Game] | None, clock_only: bool = False
) -> messages.Hello:
    if not isinstance(name, str) or len(name) > NAME_CHARS:
        raise ValueError(f"a name is text of at most {NAME_CHARS} characters")
    if not isinstance(token, str | None):
        raise TypeError(f"the token must be text, not {type(token).__name__}")
    identity = rules_of(game).identity if game is not None else None
    return messages.Hello(messages.VERSION, printable(name), token, identity, clock_only=clock_only)


class SessionCore:
    """What a game sees changes only inside `update()`, in step with the events that it returns."""

    def __init__(
        self,
        driver: Driver,
        clock: Clock,
        hello: messages.Hello,
        game: type[Game] | None,
        rng: Random,
    ) -> None:
        self.clock = clock
        self.sync = ClockSync(clock.now)
        self.id: int | None = None
        """Our player, once connected."""
        self.names: dict[int, str] = {}
        """Each player's name, in the order that they joined."""
        self.synced = False
        self.connected = False
        self._driver = driver
        self._connection = Connection(driver, hello, self.sync, rng)
        self._codec = rules_of(game).codec if game else None
        self.replica = Replica(rules_of(game), self._post_inputs) if game else None
        self._timers = Timers()
        self._arrivals: list[Arrival] = []  # taken from the inbox; the last is next
        self._events: list[Event] = []
        self._last_id = 0
        self._plays = 0  # since the last update
        self._place: str | None = None  # the resume token of the place that the game knows of

    @property
    def players(self) -> list[int]:
        """Everyone in the room, ourselves included, in the order that they joined."""
        return list(self.names)

    @property
    def host(self) -> int | None:
        """The player who has been in the room longest."""
        return next(iter(self.names), None)

    @property
    def ended(self) -> bool:
        """Whether the session is over: closed, or refused for good."""
        return self._connection.ended

    @property
    def problem(self) -> str | None:
        """Why there is no connection, in words for the player."""
        return self._connection.problem

    @property
    def ping_ms(self) -> float:
        """The latest round trip, to show a player. `sync.rtt_ms` is the lowest."""
        return self._connection.pinger.ping_ms

    @property
    def dropped_samples(self) -> int:
        """Replies from the server that answered no ping or could not be true."""
        return self._connection.pinger.dropped

    @property
    def traffic(self) -> tuple[int, int]:
        """Bytes of messages received and sent so far."""
        return self._connection.bytes_in, self._connection.bytes_out

    def update(self) -> list[Event]:
        """Call once a frame. Runs the timers that are due, and returns what has happened."""
        self._plays = 0
        if self._connection.has_new_sample or self._connection.inbox.waiting or self._arrivals:
            self._catch_up()
        if self._timers.queue and self.synced:
            self._timers.fire(self.server_now())
        events, self._events = self._events, []
        return events

    def server_now(self) -> float:
        """The server's time in ms. It is smooth: it jumps only with a `ClockJump` event."""
        with self._connection.lock:
            if timeline := self._connection.timeline:
                return timeline.now()
        raise NotSyncedError(
            f"the server's time is not known yet ({self.problem or 'still connecting'}): "
            "check session.synced, or call session.wait_synced() first"
        )

    def local_time(self, server_ms: float) -> float:
        """What `clock.now()` reads at that server time."""
        if self._connection.timeline is None:
            self.server_now()  # raises
        return self.sync.local_time(server_ms)

    def at(self, server_ms: float, callback: Callable[[float], object]) -> Timer:
        """Call `callback(late_ms)` in the first `update()` at or after that server time.

        A time in the past fires in the next update. Before `synced`, timers wait. They follow the
        clock across a `ClockJump`: one that was jumped over fires late, and none fires twice.
        """
        return self._timers.add(server_ms, callback)

    def send(self, data: Any, *, to: int | None = None, latest: str | None = None) -> None:
        """Give the rest of the room, or the player `to`, a `Message`: exactly once and in order.

        With `latest`, it replaces any undelivered message with that key, and unless it is for one
        player, those who join later get it too.
        """
        if to is not None and not (type(to) is int and 0 < to <= self._last_id):
            raise ValueError(f"to={to!r} is not a player: the room has {self.players}")
        if latest is not None and not (isinstance(latest, str) and len(latest) <= KEY_CHARS):
            raise ValueError(
                f"latest must be a key such as 'pos', of at most {KEY_CHARS} characters"
            )
        codec = Codec()
        packed = codec.pack(data)
        if len(packed) > MESSAGE_BYTES:
            raise ValueError(
                f"the message is {len(packed):,} bytes and the limit is {MESSAGE_BYTES:,}: split it"
            )
        sent_ms = self.server_now() if self._connection.timeline else None
        message = messages.Send(Raw(packed), sent_ms, to, latest)
        self._connection.post(message, codec.collections, self._place)

    def play(self, input: Any) -> Scene:
        """Call once a frame, after `update()`, with this frame's input. Returns what to draw."""
        if self.replica is None:
            raise TypeError("play() needs the rules: make the session with game=YourGame")
        self._plays += 1
        if self._plays > FORGOTTEN_FRAMES:
            raise RuntimeError("play() shows nothing new without update(): call both, every frame")
        server_ms = self.server_now() if self.synced else 0.0
        scene = self.replica._play(input, self.id, server_ms, self.clock.now())
        if not scene.players.keys() <= self.names.keys():  # so that `names` covers every one
            scene.players = {id: state for id, state in scene.players.items() if id in self.names}
        return scene

    def _post_inputs(self, payload: bytes) -> None:
        self._connection.post_inputs(payload, self._place)

    def _catch_up(self) -> None:
        """Turn what has arrived into events. If game code raises here, the rest keeps its turn."""
        connection = self._connection
        with connection.lock:
            connection.has_new_sample = False
            if connection.timeline and (jump_ms := connection.timeline.jump()):
                self._events.append(ClockJump(jump_ms))
                if self.replica:
                    self.replica._clock_jumped()
            if connection.inbox.waiting:
                self._arrivals[:0] = reversed(connection.inbox.take())
        while self._arrivals:
            item, local_ms, _ = self._arrivals.pop()
            try:
                self._apply(item, self.sync.server_time(local_ms))
            except ProtocolError as error:
                self._arrivals.clear()
                self._driver.soon(partial(connection.reject, error))

    def _apply(self, item: object, arrived_ms: float) -> None:
        match item:
            case messages.Snapshot() if self.replica:
                self._connection.snapshot_seen = item.tick
                self.replica._take(item, arrived_ms)
            case messages.Relay(messages.GAME, data, server_ms) if self._codec:
                self._events.append(GameEvent(self._codec.unpack(data), server_ms))
            case messages.Relay(sender, data, server_ms):
                self._events.append(Message(sender, PLAIN.unpack(data), server_ms, arrived_ms))
            case messages.Join(player, name):
                self._add_player(player, name)
            case messages.Leave(player, reason) if player in self.names:
                del self.names[player]
                self._events.append(Left(player, printable(reason)))
            case messages.Welcome():
                self._enter(item)
            case Disconnected():
                self.connected = False
                self._events.append(item)
            case SessionLost():
                self._events.append(item)
                self._events += [Left(id, item.reason) for id in self.names if id != self.id]
                self.id, self.names, self._last_id = None, {}, 0
                if self.replica:
                    self.replica._reset()

    def _enter(self, welcome: messages.Welcome) -> None:
        self.id, self._place = welcome.id, welcome.resume
        self._events.append(Connected(welcome.id, welcome.resumed))
        if not self.synced:
            self._events.append(Synced())
        if not welcome.resumed:  # on resuming, the joins and leaves that we missed follow in order
            for player, name in welcome.players:
                self._add_player(player, name)
        self.connected = self.synced = True

    def _add_player(self, player: int, name: str) -> None:
        self.names[player] = printable(name)
        self._last_id = max(self._last_id, player)
        if player != self.id:
            self._events.append(Joined(player, self.names[player]))
