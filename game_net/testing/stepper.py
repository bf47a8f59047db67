"""A server and any number of clients on a fake clock: the real state machines, without sockets."""

from collections.abc import Callable, Mapping
from random import Random
from types import EllipsisType
from typing import Any, TypeVar

from game_net.client.connection import Phase
from game_net.client.core import SessionCore, make_hello
from game_net.client.events import Event
from game_net.game.game import BaseGame, Scene
from game_net.protocol.channel import Caller, Failure, Listener
from game_net.protocol.codes import tidy_code
from game_net.protocol.messages import Hello
from game_net.server.hub import Hub
from game_net.server.limits import Limits
from game_net.server.policy import Policy
from game_net.server.turns import Turns
from game_net.smoothing.effects import watcher
from game_net.testing.links import Link, link_named
from game_net.testing.machines import Machine, Path, Socket, Universe
from game_net.testing.outside_state import OutsideState
from game_net.testing.tcp import Action

_EPOCH_MS = 1.8e12  # like Unix time, so that a game meets numbers of a real size
_DRIFT_PPM = 50.0
_ASK_MS = 20.0  # between requests for an ack, while closing

Result = TypeVar("Result")


class Stepper:
    """Runs faster than real time, and the same way every time for one `seed`.

    Every machine's clock has an offset and a drift of its own.
    """

    def __init__(
        self,
        game: type[BaseGame] | None = None,
        link: Link | str = "cable",
        *,
        seed: int = 0,
        limits: Limits | None = None,
        options: Mapping[str, Any] | None = None,
        token: str | None = None,
    ) -> None:
        self._policy = Policy(game, token, limits=limits or Limits(), options=options or {})
        self._link, self._rng, self._universe = link_named(link), Random(seed), Universe()
        self._server = Machine(self._universe, _EPOCH_MS)
        self._hub: Hub | None = None
        self._outside_state = OutsideState.of(game) if game else None
        self.start_server()

    @property
    def now_ms(self) -> float:
        """Simulated time since the start."""
        return self._universe.now_ms

    def server_now(self) -> float:
        """The truth that each client's `server_now()` estimates."""
        return self._server.now()

    def game(self, room: str = "") -> Any:
        """The server's `Game` in a room, to look at or to meddle with."""
        found = self._hub.rooms.by_name.get(room) if self._hub else None
        if found is None or found.match is None:
            raise LookupError(f"no game runs in room {room!r} yet: connect() and run() first")
        found.match.report_soon()  # a turn-based game would not notice the meddling
        return found.match.game

    def connect(
        self,
        name: str = "",
        *,
        room: str = "",
        link: Link | str | None = None,
        fps: float = 62.5,
        game: type[BaseGame] | EllipsisType | None = ...,
        token: str | None = None,
        clock_only: bool = False,
        identity: str | None = None,
        create: bool = True,
    ) -> "SimulatedClient":
        """The last five are as for a `Session`, but `game` is the server's unless it is given."""
        game = self._policy.game if game is ... else game
        hello = make_hello(name, token, game, identity, create=create, clock_only=clock_only)
        rng = Random(self._rng.random())
        path = Path(self._universe, self._link if link is None else link_named(link), rng)
        machine = Machine(self._universe, rng.uniform(0, 1e5), rng.uniform(-1, 1) * _DRIFT_PPM)
        driver = _Driver(path, machine, self._server, self._accept)
        return SimulatedClient(driver, tidy_code(room), hello, game, fps)

    def run(self, ms: float) -> None:
        token = watcher.set(self._outside_state)
        try:
            self._universe.run_until(self.now_ms + ms)
        finally:
            watcher.reset(token)

    def pause_server(self, ms: float) -> None:
        """As a debugger would."""
        self._server.freeze(ms)

    def shift_server_clock(self, ms: float) -> None:
        self._server.offset_ms += ms

    def stop_server(self) -> None:
        if self._hub:
            self._hub.stop()
        self._hub = None

    def start_server(self) -> None:
        self.stop_server()
        self._hub = Hub(
            self._policy, Turns(self._server.now, lambda: self.now_ms, self._server.later)
        )

    def _accept(self, room: str, socket: Socket) -> Listener | None:
        return self._hub.accept(socket, room) if self._hub else None


class SimulatedClient(SessionCore):
    """A `Session` in a game loop of its own, at `fps` frames a second (0 for none).

    Each frame calls `update()` and adds to `events`; then `play(input)`, kept as `scene`, if there
    is a game; then `on_frame()`. `input` may be a function that gives each frame's input.
    """

    def __init__(
        self, driver: "_Driver", room: str, hello: Hello, game: type[BaseGame] | None, fps: float
    ) -> None:
        super().__init__(driver, room, driver.machine, hello, game, driver.path.rng)
        self.fps = fps
        self.events: list[Event] = []
        self.input: Any = game.Input() if game else None
        self.scene = Scene()
        self.on_frame: Callable[[], object] = lambda: None
        self._network, self._closed = driver, False
        driver.later(0, self._connection.dial)
        driver.later(driver.path.rng.uniform(0, 16), self._frame)

    def set_link(self, link: Link | str) -> None:
        self._network.path.link = link_named(link)

    def stall(self, ms: float) -> None:
        """Nothing gets through in either direction for a while."""
        self._network.path.stall(ms)

    def cut(self, which: int | None = None) -> None:
        """Break every connection, or just one, where 0 is the oldest. What is in flight is lost."""
        ends = self._network.open_ends
        for near in ends if which is None else ends[which : which + 1]:
            near.cut()
            near.other.cut()

    def freeze(self, ms: float) -> None:
        """The whole process stops."""
        self._network.machine.freeze(ms)

    def sleep(self, ms: float) -> None:
        """The whole process stops, and so does its clock."""
        self._network.machine.freeze(ms, clock_stops=True)

    def close(self) -> None:
        """Leave, once the server has confirmed every message or cannot be reached."""
        self._closed, connection = True, self._connection
        connection.ask_for_ack()
        if connection.unconfirmed_bytes and connection.phase is Phase.RUNNING:
            self._network.later(_ASK_MS, self.close)
        else:
            connection.end()

    def _frame(self) -> None:
        if self._closed:
            return
        self._network.later(1000 / (self.fps or 60), self._frame)
        if self.fps:
            self.events += self.update()
            if self.replica:
                self.scene = self.play(self.input() if callable(self.input) else self.input)
            self.on_frame()


class _Driver:
    """Its addresses are the names of rooms."""

    def __init__(
        self,
        path: Path,
        machine: Machine,
        server: Machine,
        accept: Callable[[str, Socket], Listener | None],
    ) -> None:
        self.path, self.machine = path, machine
        path.is_calm = True  # until the first hello, so that players join in the order of `connect`
        self._ends: list[Socket] = []
        self._server, self._accept = server, accept

    @property
    def open_ends(self) -> list[Socket]:
        return [near for near in self._ends if near.listener]

    @property
    def sockets(self) -> tuple[Socket, Socket]:
        """Both ends of the main connection."""
        return self.open_ends[0], self.open_ends[0].other

    def later(self, delay_ms: float, callback: Action) -> None:
        self.machine.later(delay_ms, callback)

    def alone(self, action: Callable[..., Result], *arguments: Any) -> Result:
        return action(*arguments)

    def dial(self, url: str, caller: Caller) -> None:
        near, far = Socket(self.path.up, self.machine), Socket(self.path.down, self._server)
        near.other, far.other = far, near

        def answer() -> None:
            far.listener = self._accept(url, far)
            far.after_crossing(opened if far.listener else refused)

        def opened() -> None:
            self._ends, near.listener = [*self.open_ends, near], caller
            caller.opened(near)
            self.path.is_calm = False

        def refused() -> None:
            caller.failed(Failure("refused the connection"))

        near.after_crossing(answer)
