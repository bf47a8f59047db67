"""Runs one room's `RollbackGame`.

Each change of a player's input is passed on as it comes. The server steps a tick once it has
everyone's input for it, or has waited long enough, so its game runs a little behind the clock and
its steps are final. Clients never wait for it: they guess, and replay.
"""

from enum import Enum, auto
from typing import Any

from msgspec import Raw

from game_net.game.rollback import RollbackGame, blank_rollback_game, run_tick
from game_net.game.rules import Rules
from game_net.game.schema import Values
from game_net.protocol.messages import Inputs, Move
from game_net.replication.input_queue import TOO_EARLY_MS
from game_net.replication.moves import Buttons, MoveLog, inputs_at
from game_net.replication.views import NoteTaker, View, state_scanner
from game_net.server.match import Match
from game_net.server.member import Member
from game_net.server.seat import Seat
from game_net.smoothing.effects import running_steps
from game_net.smoothing.fixed_step import tick_at
from game_net.state.msgpack import encode
from game_net.state.paths import find_aliases
from game_net.state.pictures.scanner import Scanner

# For a late input. It covers a stall of 250 ms on a slow link, and is the most that a cheat gains.
WAIT_MS = 500.0


class Standing(Enum):
    AWAITED = auto()
    LAPSED = auto()  # they missed a tick, or have yet to see the game. Nobody waits for them


class RollbackSeat(Seat):
    def __init__(self, member: Member, rules: Rules) -> None:
        super().__init__(member, rules)
        self.moves, self.standing = MoveLog(rules.neutral), Standing.LAPSED
        self.newest_input = self.heard_at = 0  # ticks: the input's, and the clock's when it came
        self.last_values = rules.neutral
        self.has_every_move = False

    def connected(self) -> None:
        super().connected()
        self.has_every_move = False


class RollbackMatch(Match[RollbackGame, RollbackSeat]):
    def _blank_game(self, options: dict[str, Any]) -> RollbackGame:
        rules = self._rules
        self._scanner, self._notes = state_scanner(rules), NoteTaker(rules)
        self._buttons = Buttons(rules.neutral)
        self._no_own_state = Scanner().scan(None)  # it is in the world, which is exact
        self._tick, self._wait_ticks = 0, tick_at(WAIT_MS, rules.step_ms)
        assert issubclass(rules.game, RollbackGame)
        return blank_rollback_game(
            rules.game, self, self._room.name, options, self._pace.time_of(0)
        )

    def _new_seat(self, member: Member) -> RollbackSeat:
        return RollbackSeat(member, self._rules)

    def _begin(self) -> None:
        self._pace.start(self._step, lambda: None)

    def report_soon(self) -> None:
        self._owe_everyone_a_snapshot()

    def emit(self, data: Any, to: int | None) -> None:
        self._hold_event(data, to, self._tick)

    # Inputs.

    def _take_inputs(self, seat: RollbackSeat, message: Inputs, now_ms: float) -> None:
        rules, now = self._rules, self._pace.tick
        last = now + tick_at(TOO_EARLY_MS, rules.step_ms)
        for tick, values in enumerate(rules.decode_inputs(message.inputs), message.first_tick):
            if not seat.newest_input < tick <= last:
                continue
            if tick > seat.newest_input + 1:  # the client was frozen, and counts those as idle too
                self._move(seat, seat.newest_input + 1, rules.neutral)
            self._move(seat, tick, values, self._buttons.guess_next(seat.last_values, values))
            seat.newest_input, seat.heard_at, seat.last_values = tick, now, values
            if tick > now - self._wait_ticks:
                seat.standing = Standing.AWAITED

    def _move(self, seat: RollbackSeat, tick: int, *inputs: Values) -> None:
        """Inputs for this tick and on. One for a tick that is already final counts for the next."""
        in_time = max(tick, self._tick + 1)
        news = [move for move in enumerate(inputs, in_time) if seat.moves.put(*move)]
        if not news:
            return
        seat.needs_snapshot |= in_time > tick  # their own prediction is wrong now
        payloads = [self._move_message(seat, *move) for move in news]
        now_ms = self._turns.steady()
        for other in self._seats.values():
            other.has_every_move &= other.is_keeping_up(now_ms)  # or these would pile up
            if other is not seat and other.has_every_move:
                other.member.send_now(*payloads)

    def _move_message(self, seat: RollbackSeat, tick: int, values: Values) -> bytes:
        [(_, packed)] = self._rules.input_batches([values])
        return encode(Move(seat.member.id, tick, Raw(packed)))

    # The tick.

    def _step(self) -> None:
        self._run_or_close_room(self._run_what_is_ready)

    def _run_what_is_ready(self) -> None:
        now, started_ms = self._pace.tick, self._turns.steady()
        oldest = now - 2 * self._wait_ticks  # a slow or paused server skips the rest
        self._tick = max(self._tick, oldest)
        while self._tick < now and self._is_ready(self._tick + 1, now):
            self._run_tick(self._tick + 1)
            if self._turns.is_over(started_ms) or self._pace.is_stopped:
                break

    def _is_ready(self, tick: int, now: int) -> bool:
        playing = [seat for player, seat in self._seats.items() if player in self.game.players]
        for spectator in self._seats.keys() - self.game.players.keys():
            self._seats[spectator].standing = Standing.LAPSED
        missing = [seat for seat in playing if seat.newest_input < tick]
        if now - tick < self._wait_ticks and any(s.standing is Standing.AWAITED for s in missing):
            return False
        for seat in missing:
            seat.standing = Standing.LAPSED
            if now - seat.heard_at >= self._wait_ticks:
                self._move(seat, tick, self._rules.neutral)
        return True

    def _run_tick(self, tick: int) -> None:
        game, rules, self._tick = self.game, self._rules, tick
        if not game.players.keys() <= self._seats.keys():
            raise TypeError("`players` is for connected players: put bots and the like in `world`")
        inputs = inputs_at(tick, game.players, lambda player: self._seats[player].moves, rules)
        with running_steps(False):
            run_tick(game, tick, inputs)
        if tick % round(rules.interval_ms / rules.step_ms) == 0:
            self._owe_everyone_a_snapshot()
        self._hurry_if_closing()
        if owed := [s for s in self._seats.values() if s.needs_snapshot and s.can_take_snapshot]:
            self._send_snapshots(owed)
        self._close_room_if_asked()

    def _owe_everyone_a_snapshot(self) -> None:
        for seat in self._seats.values():
            seat.needs_snapshot = True
            seat.moves.forget_before(self._tick)

    def _send_snapshots(self, seats: list[RollbackSeat]) -> None:
        state, report = vars(self.game), self._report_at(self._tick)
        try:
            world = self._scanner.scan(state)
            view = View(world, self._no_own_state, self._notes.picture_of(find_aliases(state), {}))
            for seat in seats:
                if not seat.has_every_move:
                    self._send_every_move(seat)
                seat.send_view(report, view, seat.newest_input)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._rules.explain_state(state) or error from None

    def _send_every_move(self, seat: RollbackSeat) -> None:
        others = [other for other in self._seats.values() if other is not seat]
        moves = [(other, *move) for other in others for move in other.moves.since(self._tick + 1)]
        if moves:
            seat.member.send_now(*(self._move_message(*move) for move in moves))
        seat.has_every_move = True
