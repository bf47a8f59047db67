"""Runs one room's `Game`: each tick, every player's due input and then the world's step."""

import math
from collections.abc import Callable
from typing import Any

from game_net.clock.timers import Timer
from game_net.game.around import Surroundings, World
from game_net.game.game import Game, Scene, blank_game
from game_net.game.rules import Rules
from game_net.protocol.messages import Inputs
from game_net.replication.input_queue import InputQueue
from game_net.replication.rewind import Rewind
from game_net.replication.rows import Rows
from game_net.replication.views import Camera, View, Viewer, scene_from
from game_net.server.match import Match
from game_net.server.member import Member, Presence
from game_net.server.seat import Report, Seat
from game_net.smoothing.effects import run_step, watcher
from game_net.state.copying import copy_state


class GameSeat(Seat):
    def __init__(self, member: Member, rules: Rules, rows: Rows, tick: int) -> None:
        super().__init__(member, rules)
        self.key = member.id, 0
        """The player's id and life."""
        self.inputs = InputQueue(tick, rules.step_ms)
        self.viewer, self.rewind = Viewer(rules, rows), Rewind(rules)
        self.spawn_lags: dict[str, int] = {}
        """For what this player has spawned: how many ticks after its input that was."""
        self.pictured_keys: object = None
        """The match's, as of the last snapshot that this player's link had room for."""


class GameMatch(Match[Game, GameSeat]):
    def _blank_game(self, options: dict[str, Any]) -> Game:
        self._camera, self._snapshots_due = Camera(self._rules), 0
        self._rows = Rows(self._rules.codec)
        self._pictured_keys: object = None
        self._has_act = self._rules.game.act is not Game.act  # type: ignore[attr-defined]
        self._timers: set[Timer] = set()
        assert issubclass(self._rules.game, Game)
        return blank_game(self._rules.game, self, self._room.name, options, self._pace.time_of(0))

    def _new_seat(self, member: Member) -> GameSeat:
        return GameSeat(member, self._rules, self._rows, self._pace.tick)

    def _take_inputs(self, seat: GameSeat, message: Inputs, now_ms: float) -> None:
        inputs = self._rules.decode_inputs(message.inputs)
        if self._rules.has_step and seat.member.id in self.game.players:
            shown = message.shown_ms, message.shown_snapshot
            seat.inputs.put(message.first_tick, inputs, shown, now_ms - self._pace.opened_ms)

    def _begin(self) -> None:
        self._pace.start(self._step, self._report_if_due)

    def stop(self) -> None:
        while self._timers:
            self._timers.pop().cancel()
        super().stop()

    # Called by the game.

    def emit(self, data: Any, to: int | None) -> None:
        self._hold_event(data, to, self._pace.tick)  # the world's moment, even during `act`

    def after(self, seconds: float, callback: Callable[[], object]) -> Timer:
        if not (0 <= seconds < math.inf and callable(callback)):
            raise ValueError("after takes a number of seconds and a function with no arguments")
        timer = Timer(lambda _: callback())

        def ring() -> None:
            self._timers.discard(timer)
            if timer.callback and not self._pace.is_stopped:
                self._run_or_close_room(self._call, timer.callback, 0.0)

        self._timers.add(timer)
        self._turns.later(seconds * 1000, ring)
        return timer

    def respawned(self, player: int) -> None:
        seat = self._seats[player]
        seat.key = player, seat.key[1] + 1

    def rewind(self, player: int) -> Scene:
        seat, game = self._seats[player], self.game
        if (entities := seat.rewind.redraw(seat.inputs, self._pace.tick)) is None:
            return Scene(game.players.get(player), copy_state(game.players), copy_state(game.world))
        lives, world = scene_from(entities)
        players = {
            other: state
            for (other, life), state in lives.items()
            if other in game.players and self._seats[other].key == (other, life)
        }
        if player in game.players:
            players[player] = game.players[player]
        for key in world.keys() - game.world.keys():
            del world[key]
        return Scene(players.get(player), players, world)

    # The tick.

    def _step(self) -> None:
        if watching := watcher.get():
            watching.begin()
        now, has_step = self._pace.tick, self._rules.has_step
        for player, seat in self._seats.items():
            try:
                if not (has_step and player in self.game.players):
                    seat.inputs.skip_to(now)
                elif seat.member.presence is not Presence.LEAVING:
                    self._step_player(player, seat, now)
            except Exception:
                self._report_failure(seat.member)
        self._set_time(now)
        self._run_or_close_room(self.game.update, self._rules.dt_s)
        if watching:
            watching.end()

    def _step_player(self, player: int, seat: GameSeat, now: int) -> None:
        game, rules = self.game, self._rules
        for values in seat.inputs.due(now):
            if player not in game.players:
                continue
            given, tick = rules.input_from(values or copy_state(rules.neutral)), seat.inputs.tick
            around = Surroundings(player, tick, self._get_world) if rules.takes_around else None
            step, state = rules.step_in(around), game.players[player]
            game.players[player] = run_step(step, state, given, rules.dt_s, muted=True)
            if around:
                for key, entity in around.spawned.items():
                    game.world[key], seat.spawn_lags[key] = entity, now - tick
            if self._has_act:
                self._set_time(tick)
                game.act(player, given)

    def _get_world(self) -> World:
        return self.game.world

    def _set_time(self, tick: int) -> None:
        self.game.tick, self.game.now_ms = tick, self._pace.time_of(tick)

    def _report_if_due(self) -> None:
        due = int(self._pace.tick * self.game.snapshot_hz / self.game.step_hz)
        if due > self._snapshots_due or self._farewell:
            self._snapshots_due = due
            self._report_now()

    def _report_now(self) -> None:
        if not self._pace.is_stopped:
            self._hurry_if_closing()
            self._run_or_close_room(self._send_snapshots)
            self._release_pictured_events()
            self._close_room_if_asked()

    def _release_events(self) -> None:
        # Otherwise one of them may name what no snapshot has shown.
        if not self._pace.is_stopped and self._last_keys() == self._pictured_keys:
            self._release_pictured_events()

    def _release_pictured_events(self) -> None:
        """A player whose link had no room for the snapshot with a new entity waits for the next."""
        if self._events.are_held:
            keys, now_ms = self._pictured_keys, self._turns.steady()
            skipped = (seat for seat in self._seats.values() if seat.pictured_keys != keys)
            self._events.release({seat.member for seat in skipped if seat.is_keeping_up(now_ms)})

    def _send_snapshots(self) -> None:
        game, report = self.game, self._report_at(self._pace.tick)
        try:
            self._camera.take(game, {player: seat.key for player, seat in self._seats.items()})
            self._pictured_keys = self._last_keys()
            for player, seat in self._seats.items():
                if seat.spawn_lags:
                    seat.spawn_lags = {
                        k: lag for k, lag in seat.spawn_lags.items() if k in game.world
                    }
                seat.needs_snapshot = True
                if seat.can_take_snapshot:
                    sighting = self._camera.sighting(game, player)
                    view = seat.viewer.view(game.players, player, sighting, seat.spawn_lags)
                    self._show(seat, report, view)
                    seat.rewind.sent(report.tick, sighting)
                    seat.pictured_keys = self._pictured_keys
        except (TypeError, ValueError, OverflowError) as error:
            explain = self._rules.codec.explain
            raise (
                explain(game.players, "players") or explain(game.world, "world") or error
            ) from None

    def _show(self, seat: GameSeat, report: Report, view: View) -> None:
        seat.send_view(report, view, seat.inputs.tick, seat.key[1])

    def _last_keys(self) -> object:
        """A dict keeps a new key last, so this changes whenever something is added."""
        return next(reversed(self.game.world), None), next(reversed(self.game.players), None)
