"""Small games with commands, one of each kind, for tests and benchmarks."""

from dataclasses import dataclass, field

from game_net import Axis, Game, Private, Refused, RollbackGame


@dataclass
class Seat:
    count: int = 0
    hand: Private[list[str]] = field(default_factory=list)


@dataclass
class Pawn:
    count: int = 0
    x: float = 0.0


@dataclass
class Keys:
    dx: Axis = 0


@dataclass
class Play:
    number: int


@dataclass
class Do:
    """Calls the game's method `do_<what>`."""

    what: str
    text: str = ""
    other: int = 0


class Lobby:
    commands, listed = (Play, Do), True

    def __init__(self):
        self.log, self.is_locked = [], False
        self.world["options"] = self.options

    def join(self, player):
        if self.is_locked:
            raise Refused("the game has begun")
        return None if self.names[player] == "watcher" else self.states[0]()

    def command(self, player, command):
        if isinstance(command, Do):
            return getattr(self, f"do_{command.what}")(player, command)
        if command.number < 0:
            raise Refused("not your turn")
        self.world["last"] = command.number
        return self.note(player, command.number)

    def note(self, *entry):
        self.log.append(entry)

    def went_away(self, player):
        self.note(player, "away")

    def came_back(self, player):
        self.note(player, "back")

    def leave(self, player):
        self.note(player, "left")

    def room_closed(self):
        self.note(sorted(self.players), "closed")

    def room_listing(self):
        return {"is_locked": self.is_locked}

    def do_lock(self, player, command):
        self.is_locked = True

    def do_kick(self, player, command):
        self.kick(command.other, command.text)

    def do_finish(self, player, command):
        self.world["winner"] = player
        for _ in range(20):
            self.emit("x" * 5000)
        self.close_room(command.text)

    def do_sit(self, player, command):
        self.players[player] = self.states[0]()

    def do_stand(self, player, command):
        del self.players[player]

    def do_deal(self, player, command):
        self.players[command.other or player].hand.append(command.text)

    def do_fail(self, player, command):
        raise KeyError


class Table(Lobby, Game):
    states = (Seat,)


class Race(Lobby, Game):
    Input, states = Keys, (Pawn,)

    @staticmethod
    def step(me, keys, dt):
        me.x += keys.dx * 100 * dt


class Scrum(Lobby, RollbackGame):
    Input, states = Keys, (Pawn,)

    def step(self, inputs, dt):
        for player, keys in inputs.items():
            Race.step(self.players[player], keys, dt)


KINDS = (Table, Race, Scrum)


class Listed(Game):
    listed = True
