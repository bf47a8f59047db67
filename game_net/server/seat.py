"""What the server keeps for each player of a game."""

from collections import deque

from game_net.game.rules import Values
from game_net.protocol.limits import Allowance
from game_net.protocol.messages import Inputs
from game_net.replication.rewind import SentHistory
from game_net.replication.trail import Trail
from game_net.server.member import Member


class Seat:
    def __init__(self, member: Member, tick: int, step_ms: float, events: Allowance) -> None:
        self.member = member
        self.events = events
        self.life = 0
        self.tick = tick
        """Of the last input applied."""
        self.waiting: deque[tuple[int, Values, Inputs]] = deque()
        """Inputs that came early, each with its tick and its message."""
        self.shown_ms, self.shown_snapshot = 0.0, 0
        """What the player says that their screen showed, and the newest snapshot that they had."""
        self.trail = Trail(step_ms)
        self.sent = SentHistory()
