"""What the server keeps for each player of a game."""

from game_net.game.rules import Rules
from game_net.protocol.limits import Allowance
from game_net.replication.baselines import Sent
from game_net.replication.input_queue import InputQueue
from game_net.replication.rewind import Rewind
from game_net.replication.throttle import Throttle
from game_net.replication.views import Viewer
from game_net.server.member import Member


class Seat:
    def __init__(self, member: Member, rules: Rules, tick: int, events: Allowance) -> None:
        self.member, self.events = member, events
        self.key = member.id, 0
        """The player's id and life."""
        self.inputs = InputQueue(tick, rules.step_ms)
        self.viewer, self.sent, self.rewind = Viewer(rules), Sent(), Rewind(rules)
        self.throttle = Throttle(rules.interval_ms)
