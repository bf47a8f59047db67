"""Runs a `Game` that has no `step` and no `update`. It has no ticks: a change is sent at once."""

from typing import Any

from game_net.protocol.messages import Inputs
from game_net.replication.views import View
from game_net.server.game_match import GameMatch, GameSeat
from game_net.server.member import Member
from game_net.server.seat import Report


class TurnBasedMatch(GameMatch):
    def _begin(self) -> None:
        pass

    def _before_hook(self) -> None:
        self._set_time(self._pace.present_tick())

    def report_soon(self) -> None:
        self._pace.run_once(self._report_now)

    def saw_snapshot(self, member: Member, usable: int) -> None:
        super().saw_snapshot(member, usable)
        if seat := self._seats.get(member.id):
            self._report_if_owed(seat)

    def _take_inputs(self, seat: GameSeat, message: Inputs, now_ms: float) -> None:
        self._report_if_owed(seat)

    def _report_if_owed(self, seat: GameSeat) -> None:
        if seat.needs_snapshot and seat.can_take_snapshot:
            self.report_soon()

    def _hold_event(self, data: Any, to: int | None, tick: int) -> None:
        super()._hold_event(data, to, self.game.tick)

    def _release_events(self) -> None:
        pass  # they follow the snapshot that every hook brings

    def _show(self, seat: GameSeat, report: Report, view: View) -> None:
        # Even an empty snapshot would tell a rival when somebody's secret had changed.
        if seat.has_been_sent(view, self._changes):
            seat.needs_snapshot = False
        else:
            super()._show(seat, report, view)
