"""Everything of a `Session` but its sockets and thread."""

import gc
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from random import Random
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Raw

from game_net.client.connection import Connection, Phase
from game_net.client.events import (
    Away,
    Back,
    ClockJump,
    CommandRefused,
    Connected,
    Disconnected,
    Event,
    GameEvent,
    Message,
    SessionLost,
    Synced,
)
from game_net.client.game_replica import GameReplica
from game_net.client.inbox import Arrival
from game_net.client.replica import Replica
from game_net.client.rollback_replica import RollbackReplica
from game_net.client.roster import Roster
from game_net.client.stepless_replica import SteplessReplica
from game_net.clock.steady import Clock
from game_net.clock.sync import ClockSync
from game_net.clock.timers import Timer, Timers
from game_net.errors import NotSyncedError, ProtocolError, SessionError
from game_net.game.game import BaseGame, PlayerInput, PlayerState, Scene
from game_net.game.rollback import RollbackGame
from game_net.game.rules import Rules, rules_of
from game_net.protocol import messages
from game_net.protocol.channel import Driver
from game_net.protocol.endings import Ending
from game_net.protocol.limits import KEY_CHARS, MESSAGE_BYTES, NAME_CHARS, REASON_CHARS
from game_net.protocol.text import check_token, printable
from game_net.state.encoding import PLAIN, Codec

FORGOTTEN_FRAMES = 100

Result = TypeVar("Result")


class SessionDriver(Driver, Protocol):
    def alone(self, action: Callable[..., Result], *arguments: Any) -> Result:
        """Call it on this thread, while nothing else is using the connection."""


def make_hello(
    name: str,
    token: str | None,
    game: type[BaseGame] | None,
    identity: str | None,
    *,
    create: bool,
    clock_only: bool,
) -> messages.Hello:
    if not isinstance(name, str) or len(name) > NAME_CHARS:
        raise ValueError(f"a name is text of at most {NAME_CHARS} characters")
    check_token(token)
    if not (identity is None or (isinstance(identity, str) and identity)):
        raise ValueError("an identity is a secret text, such as secrets.token_hex() gives")
    return messages.Hello(
        messages.VERSION,
        printable(name),
        token,
        rules_of(game).fingerprint if game else None,
        clock_only=clock_only,
        parts=True,
        notices=True,
        identity=identity and sha256(identity.encode(errors="surrogatepass")).hexdigest(),
        create=bool(create),
    )


def _replica_of(game: type[BaseGame], clock: Clock) -> Replica:
    rules = rules_of(game)
    if issubclass(game, RollbackGame):
        return RollbackReplica(rules, clock.now)
    return (GameReplica if rules.has_step else SteplessReplica)(rules, clock.now)


def _given_by_game(rules: Rules | None, message: messages.Send | messages.Command) -> object:
    if isinstance(message, messages.Send):
        return PLAIN.unpack(message.data)
    return rules and rules.unpack_command(message)


class SessionCore(Generic[PlayerState, PlayerInput]):
    """What a game sees changes only inside `update()`, in step with the events that it returns."""

    def __init__(
        self,
        driver: SessionDriver,
        url: str,
        clock: Clock,
        hello: messages.Hello,
        game: type[BaseGame[PlayerState, PlayerInput]] | None,
        rng: Random,
    ) -> None:
        self.clock = clock
        self.sync = ClockSync(clock.now)
        self.replica = _replica_of(game, clock) if game else None
        self._driver = driver
        self._rules = rules_of(game) if game else None
        unpack = partial(_given_by_game, self._rules)
        self._connection = Connection(driver, url, hello, self.sync, rng, unpack)
        self._connection.time.is_leisurely = bool(self._rules and self._rules.is_turn_based)
        self._timers = Timers()
        self._roster = Roster()
        self._welcome: messages.Welcome | None = None  # the last that the game has seen
        self._connected = False
        self._arrivals: list[Arrival] = []  # taken from the inbox; the last is next
        self._events: list[Event] = []
        self._samples_seen = 0
        self._plays: int | None = None  # since the last update, if there has been one

    @property
    def synced(self) -> bool:
        """Whether `server_now()` works."""
        self._look_before_first_update()
        return self._welcome is not None

    @property
    def connected(self) -> bool:
        self._look_before_first_update()
        return self._connected and self.ending is not Ending.CLOSED  # that needs no event

    @property
    def id(self) -> int | None:
        """Our player, once connected."""
        self._look_before_first_update()
        return self._roster.own_id

    @property
    def names(self) -> dict[int, str]:
        """Each player's name, in the order that they joined."""
        self._look_before_first_update()
        return self._roster.names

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
        return self._connection.phase is Phase.ENDED

    @property
    def ending(self) -> Ending | None:
        """How the session ended, once it has."""
        return self._connection.ending if self.ended else None

    @property
    def problem(self) -> str | None:
        """Why there is no connection, in words for the player."""
        return self._connection.problem

    @property
    def ping_ms(self) -> float:
        """The latest round trip, to show a player. `sync.rtt_ms` is the lowest."""
        return self._connection.time.pinger.ping_ms

    @property
    def connections(self) -> int:
        """How many are open. It is more than one on a link that loses packets."""
        return self._connection.connections

    @property
    def dropped_samples(self) -> int:
        """Replies from the server that answered no ping or could not be true."""
        return self._connection.time.pinger.dropped

    @property
    def traffic(self) -> tuple[int, int]:
        """Bytes of messages received and sent so far."""
        return self._connection.traffic.received, self._connection.traffic.sent

    def update(self) -> list[Event]:
        """Call once a frame. Runs the timers that are due, and returns what has happened."""
        self._plays = 0
        if self._connection.inbox.waiting or self._arrivals or self.sync.count > self._samples_seen:
            self._catch_up()
        if self._timers.queue and self._welcome:
            self._timers.fire(self.server_now())
        events, self._events = self._events, []
        return events

    def server_now(self) -> float:
        """The server's time in ms. It is smooth: it jumps only with a `ClockJump` event."""
        if timeline := self._connection.time.timeline:
            return self._driver.alone(timeline.now)
        raise NotSyncedError(
            f"the server's time is not known yet ({self.problem or 'still connecting'}): "
            "check session.synced, or call session.wait_synced() first"
        )

    def local_time(self, server_ms: float) -> float:
        """What `clock.now()` reads at that server time."""
        if self._connection.time.timeline is None:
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
        if to is not None and not (self.synced and self._roster.has_had(to)):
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
        sent_ms = self.server_now() if self._connection.time.timeline else None
        message = messages.Send(Raw(packed), sent_ms, to, latest)
        self._driver.alone(self._connection.post, message, codec.collections, self._welcome)

    def command(self, command: object) -> None:
        """Have the server's game carry out one of its `commands`: exactly once and in order."""
        if self._rules is None:
            raise TypeError("command() needs the rules: make the session with game=YourGame")
        message = self._rules.pack_command(command)
        try:
            lists = len(message.fields) // 8  # that it may hold
            self._driver.alone(self._connection.post, message, lists, self._welcome)
        except SessionError:  # it may have ended a moment ago, which no game could have checked
            self._events.append(CommandRefused(command, self.problem or ""))

    def play(self, input: PlayerInput | None = None) -> Scene[PlayerState]:
        """Call once a frame, after `update()`, with this frame's input. Returns what to draw."""
        if self.replica is None:
            raise TypeError("play() needs the rules: make the session with game=YourGame")
        self._plays = (self._plays or 0) + 1
        if self._plays > FORGOTTEN_FRAMES:
            raise RuntimeError("play() shows nothing new without update(): call both, every frame")
        server_ms = self.server_now() if self._welcome else 0.0
        # A scene is thousands of new objects that replace as many old ones. The collector would
        # sift them, to no end, if it ran before the game had let go of the last scene.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return self._play(self.replica, input, server_ms)
        finally:
            if was_collecting:
                gc.enable()

    def _play(self, replica: Replica, input: object, server_ms: float) -> Scene[PlayerState]:
        scene = replica.play(input, self._roster.own_id, server_ms)
        if inputs := replica.take_unsent_inputs():
            self._driver.alone(self._connection.post_inputs, inputs, self._welcome)
        names = self._roster.names
        if not scene.players.keys() <= names.keys():  # so that `names` covers every one
            scene.players = {id: state for id, state in scene.players.items() if id in names}
        return scene

    def _look_before_first_update(self) -> None:
        """Before the first `update()` there are no events to keep in step with: a game may poll."""
        if self._plays is None and self._welcome is None and self._connection.time.timeline:
            self._catch_up()

    def _catch_up(self) -> None:
        """Turn what has arrived into events. If game code raises here, the rest keeps its turn."""
        if jump_ms := self._driver.alone(self._collect):
            self._events.append(ClockJump(jump_ms))
            if self.replica:
                self.replica.clock_jumped()
        while self._arrivals:
            arrival = self._arrivals.pop()
            try:
                self._apply(arrival.item, self.sync.server_time(arrival.local_ms))
            except ProtocolError as error:
                self._arrivals.clear()
                self._driver.later(0, partial(self._connection.reject, error))

    def _collect(self) -> float:
        """Empty the inbox. Returns how far the shared time has jumped, usually 0."""
        self._samples_seen = self.sync.count
        self._arrivals[:0] = reversed(self._connection.inbox.take())
        timeline = self._connection.time.timeline
        return timeline.jump() if timeline else 0.0

    def _apply(self, item: object, arrived_ms: float) -> None:
        match item:
            case messages.Snapshot() if self.replica:
                self.replica.take(item, arrived_ms, self._roster.own_id or 0)
                self._connection.snapshot_seen = self.replica.usable_snapshot
            case messages.Move() if self.replica:
                self.replica.take_move(item)
            case messages.Relay(messages.GAME, data, server_ms) if self._rules and self.replica:
                self.replica.expect_event(server_ms)
                self._events.append(GameEvent(self._rules.codec.unpack(data), server_ms))
            case messages.Relay(sender, data, server_ms):
                self._events.append(Message(sender, PLAIN.unpack(data), server_ms, arrived_ms))
            case messages.Join(player, name):
                self._events += self._roster.add(player, name)
            case messages.Leave(player, reason):
                self._events += self._roster.remove(player, reason)
            case messages.Absence(player, is_away):
                self._events.append(Away(player) if is_away else Back(player))
            case messages.Refusal(reason=reason) if self._rules:
                command = self._rules.unpack_command(item)
                self._events.append(CommandRefused(command, printable(reason, REASON_CHARS)))
            case messages.Welcome():
                self._enter(item)
            case Disconnected():
                self._connected = False
                self._events.append(item)
            case SessionLost():
                self._leave(item)

    def _enter(self, welcome: messages.Welcome) -> None:
        self._events.append(Connected(welcome.id, welcome.resumed))
        if self._welcome is None:
            self._events.append(Synced())
        self._welcome, self._connected = welcome, True
        if not welcome.resumed:  # on resuming, the joins and leaves that we missed follow in order
            self._roster = Roster(welcome.id)
            for player, name in welcome.players:
                self._events += self._roster.add(player, name)
        elif self.replica:
            self.replica.resumed()

    def _leave(self, lost: SessionLost) -> None:
        self._events.append(lost)
        for player in list(self._roster.names):
            self._events += self._roster.remove(player, lost.reason)
        self._roster, self._connection.snapshot_seen = Roster(), 0
        if self.replica:
            self.replica.reset()
