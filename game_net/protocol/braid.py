"""One stream of messages over several connections, so that a stall on one holds nothing up.

The *main* connection is the one that was greeted; any others are *sides*. They take turns, and at
its turn each is given every message that it has yet to carry and the far end has yet to confirm. So
a message goes at once on one of them and a little later on others, and a burst of loss seldom takes
every copy. The far end uses the first copy to come, in order, and says which bundles it misses, so
that a stalled connection can sit its turn out. The main connection never skips an unconfirmed
message, so a side can break without harm. With no sides, messages pass untouched.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from game_net.protocol.channel import GOODBYE, Channel
from game_net.protocol.limits import KIB
from game_net.protocol.messages import BUNDLE_MESSAGES, Bundle, is_part
from game_net.protocol.unbraid import Unbraid
from game_net.state.msgpack import encode

MOST_SIDES = 4  # a burst of loss stalls every connection whose turn falls in it
TURN_MS = 25.0  # at the least, so that going round takes longer than most bursts of loss
ECHO_MS = 40.0  # with no new message for this long, the next connection has its turn anyway
BUNDLE_BYTES = 16 * KIB
COPIED_BYTES = 16 * KIB  # a longer message goes only on the main connection
MOST_COST = 2.5  # times the bytes of one connection. Long turns keep to it by using fewer sides
MOST_COPIES = 4  # on a link so long that every connection carries every message
PACKET_BYTES = 80  # for its headers, and those of its acknowledgement
SIZE_WEIGHT = 0.05  # of each turn, in a moving average
KEEPALIVE_MS = 1000.0
MOST_UNCONFIRMED = 64
OVERDUE_SENDS = 2.5  # more unconfirmed than usual. A loss or two each way accounts for fewer


@dataclass(eq=False)
class _Strand:
    channel: Channel
    backlog: list[bytes | None]
    """The messages since its last turn, with None for those that it is not to carry."""
    written_ms: float
    serial: int | None = None
    """Of its last bundle."""


class Braid:
    """A `Channel`: the sending half."""

    def __init__(
        self,
        main: Channel,
        now: Callable[[], float],
        later: Callable[[float, Callable[[], None]], object],
    ) -> None:
        self.unbraid = Unbraid()
        self._now, self._later = now, later
        self._main = _Strand(main, [], now())
        self._strands = [self._main]
        self._began_ms = now()
        self._count = self._serial = 0  # of numbered messages, and of bundles
        self._current, self._turn_began_ms = self._main, now()
        self._usual_bytes = self._usual_unconfirmed = self._written_ms = 0.0  # at each send
        self._sends = deque[int](maxlen=MOST_UNCONFIRMED)  # the count after each unconfirmed one
        self._is_echo_planned = False

    @property
    def sides(self) -> list[Channel]:
        return [strand.channel for strand in self._strands[1:]]

    def add(self, side: Channel) -> None:
        self._strands.append(strand := _Strand(side, [], self._now()))
        # Whatever is on its way has no number. This keeps the side from overtaking it.
        self._number(b"", is_copied=False)
        self._write(self._main)
        self._write(strand)

    def remove(self, side: Channel) -> None:
        self._strands = [strand for strand in self._strands if strand.channel is not side]
        self._current = self._main
        self._catch_up_main()

    def send(self, payloads: list[bytes], timed: bytes | None = None) -> None:
        """`timed` is a ping or a pong. It keeps to the main connection, and so to one route."""
        if len(self._strands) == 1:
            self._main.channel.send([timed, *payloads] if timed else payloads)
            return
        if timed:
            self._main.channel.send([timed])
        if not payloads:
            return
        for payload in payloads:
            self._put(payload)
        size = sum(len(payload) for payload in payloads if not is_part(payload))
        self._usual_bytes += (min(size, COPIED_BYTES) - self._usual_bytes) * SIZE_WEIGHT
        self._sends.append(self._count)
        while self._sends and self._sends[0] <= self.unbraid.report.received:
            self._sends.popleft()
        self._usual_unconfirmed += (len(self._sends) - self._usual_unconfirmed) * SIZE_WEIGHT
        self._take_turn()

    def close(self, code: int, reason: str) -> None:
        self._catch_up_main()
        sides, self._strands = self.sides, [self._main]
        self._main.channel.close(code, reason)
        for side in sides:
            side.close(GOODBYE, "")

    def _put(self, payload: bytes) -> None:
        if is_part(payload, last=False):  # it changes nothing yet, so nothing need wait for it
            self._catch_up_main()
            self._main.channel.send([payload])
        elif is_part(payload) or len(payload) > COPIED_BYTES:
            self._number(payload, is_copied=False)
            self._catch_up_main()
        else:
            self._number(payload, is_copied=True)

    def _number(self, payload: bytes, *, is_copied: bool) -> None:
        self._count += 1
        for strand in self._strands:
            strand.backlog.append(payload if is_copied or strand is self._main else None)

    def _take_turn(self) -> None:
        now_ms, in_use = self._now(), self._affordable_strands()
        for strand in self._strands:
            self._trim(strand)
            is_quiet = now_ms - strand.written_ms > KEEPALIVE_MS
            if is_quiet and strand in in_use:
                self._write(strand)
            elif is_quiet:
                self._send_newest(strand, [])  # it keeps its backlog, in case it has to step in
        behind = [strand for strand in in_use if any(strand.backlog)]
        if not behind:
            return
        if self._current not in behind or now_ms - self._turn_began_ms >= TURN_MS:
            self._current, self._turn_began_ms = min(behind, key=self._place_in_line), now_ms
        self._write(self._current)
        self._written_ms = now_ms
        if len(behind) > 1 and not self._is_echo_planned:
            self._is_echo_planned = True
            self._later(ECHO_MS, self._echo)

    def _place_in_line(self, strand: _Strand) -> tuple[bool, float]:
        """One whose last bundle is missing is stalled, and would only hold up the next."""
        return strand.serial in self.unbraid.report.missing, strand.written_ms

    def _affordable_strands(self) -> list[_Strand]:
        """On a short link few copies go, however many take turns: the rest are confirmed first."""
        if self.unbraid.is_congested:
            return [self._main]
        copies = MOST_COST + (MOST_COST - 1) * PACKET_BYTES / max(1.0, self._usual_bytes)
        # If those in use have all stalled, only one that has been resting can get through.
        is_overdue = len(self._sends) > self._usual_unconfirmed + OVERDUE_SENDS
        if is_overdue or self._usual_unconfirmed <= copies:
            return self._strands
        return self._strands[: min(int(copies), MOST_COPIES)]

    def _echo(self) -> None:
        if (wait_ms := self._written_ms + ECHO_MS - self._now()) > 1:
            self._later(wait_ms, self._echo)
        else:
            self._is_echo_planned = False
            self._take_turn()

    def _trim(self, strand: _Strand) -> None:
        unconfirmed = max(0, self._count - self.unbraid.report.received)
        del strand.backlog[: max(0, len(strand.backlog) - unconfirmed)]

    def _catch_up_main(self) -> None:
        self._trim(self._main)
        if self._main.backlog:
            self._write(self._main)

    def _write(self, strand: _Strand) -> None:
        self._trim(strand)
        backlog, strand.backlog = strand.backlog, []
        self._send_newest(strand, backlog)

    def _send_newest(self, strand: _Strand, messages: list[bytes | None]) -> None:
        first, bundles = self._count - len(messages), []
        sent_ms, heard = round(self._now() - self._began_ms), self.unbraid
        report = heard.received, heard.rescues, heard.is_queueing, heard.missing
        for batch in _batches(messages):
            bundles.append(encode(Bundle(sent_ms, first, batch, *report, self._serial)))
            strand.serial, self._serial = self._serial, self._serial + 1
            first += len(batch)
        strand.written_ms = self._now()
        strand.channel.send(bundles)


def _batches(backlog: list[bytes | None]) -> Iterator[list[bytes | None]]:
    """At least one, even if it is empty."""
    start = size = 0
    for end, payload in enumerate(backlog):
        size += len(payload or b"")
        if end > start and (size > BUNDLE_BYTES or end - start == BUNDLE_MESSAGES):
            yield backlog[start:end]
            start, size = end, len(payload or b"")
    yield backlog[start:]
