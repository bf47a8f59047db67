"""The rules. They need no pygame: `game-net serve demo_game.rules:Arena`."""

import math
import zlib

from demo_game.grid import HEALTH, POWER, SPAWN, angle_to
from demo_game.ship import GRID, fly, has_just_fired, trace_shot
from demo_game.state import FULL_HEALTH, Collected, Controls, Kill, Pickup, Pilot, Round, Ship, Shot
from game_net import Game

BEAT_MS = 500
ROUND_MS, BREAK_MS, FIRST_BREAK_MS = 90_000, 7000, 3200
DAMAGE, POWER_DAMAGE, HEALING = 20, 40, 60
RESPAWN_MS, SHIELD_MS, POWER_MS, RESTOCK_MS = 1500, 1500, 7000, 12_000
PICKUP_REACH = 30
CHORE_TICKS = 3  # pickups and timers need not cost the server something every tick
COLOURS = 8

SPAWNS = GRID.find(SPAWN)
PICKUPS = {
    f"{kind}{number}": Pickup(kind, x, y)
    for kind in (HEALTH, POWER)
    for number, (x, y) in enumerate(GRID.find(kind))
}
MAP_CHECKSUM = zlib.crc32("\n".join(GRID.rows).encode())


class Arena(Game):
    """`world` holds a `Pilot` under each player's id, the pickups, the "round" and the "map"."""

    Input = Controls
    states = (Ship, Pilot, Pickup, Round, Shot, Kill, Collected)
    step = staticmethod(fly)

    def __init__(self) -> None:
        self.listed = self.options.get("listed", False)
        self.respawn_at_ms: dict[int, float] = {}
        self.restock_at_ms: dict[str, float] = {}
        self.world["map"] = MAP_CHECKSUM  # so that a player with an edited map can be told
        self._announce_round(1, FIRST_BREAK_MS)

    def join(self, player: int) -> Ship:
        taken = [self.world[other].colour for other in self.players]
        self.world[player] = Pilot(colour=min(range(COLOURS), key=taken.count))
        return self._new_life(player)

    def leave(self, player: int) -> None:
        del self.world[player]
        self.respawn_at_ms.pop(player, None)

    def act(self, player: int, controls: Controls) -> None:
        shooter = self.players[player]
        if not has_just_fired(shooter):
            return
        # The shooter aimed at ships drawn in the past. `rewind` brings that picture back.
        ships = self.rewind(player).players if controls.compensate else self.players
        (x, y), victim = trace_shot(shooter, ships.values())
        damage = 0 if victim is None else self._damage(player, victim)
        self.emit(Shot(player, x, y, victim, damage))
        if victim is not None and damage:
            self._hurt(player, victim, damage)

    def update(self, dt: float) -> None:
        if self.tick % CHORE_TICKS == 0:
            self._run_round()
            self._run_pickups()
            for player, due_ms in list(self.respawn_at_ms.items()):
                if self.now_ms >= due_ms:
                    self.respawn(player, self._new_life(player))

    def _damage(self, shooter: int, victim: int) -> int:
        shielded = self.now_ms < self.world[victim].shield_until_ms
        if shielded or not self.round.live or not self.players[victim].alive:
            return 0
        return POWER_DAMAGE if self.now_ms < self.world[shooter].power_until_ms else DAMAGE

    def _hurt(self, shooter: int, victim: int, damage: int) -> None:
        pilot = self.world[victim]
        pilot.health = max(0, pilot.health - damage)
        if pilot.health == 0:
            self.players[victim].alive = False
            self.respawn_at_ms[victim] = self.now_ms + RESPAWN_MS
            self.world[shooter].score += 1
            self.emit(Kill(shooter, victim))

    def _new_life(self, player: int) -> Ship:
        """Heal a pilot, and give them a ship as far from the others as can be."""
        pilot = self.world[player]
        pilot.health, pilot.power_until_ms = FULL_HEALTH, 0
        pilot.shield_until_ms = round(self.now_ms + SHIELD_MS)
        self.respawn_at_ms.pop(player, None)
        others = [ship.position for ship in self.players.values() if ship.id != player]
        x, y = max(SPAWNS, key=lambda spawn: min((math.dist(spawn, o) for o in others), default=0))
        width, height = GRID.size
        return Ship(player, x, y, angle=angle_to((x, y), (width / 2, height / 2)))

    def _announce_round(self, number: int, wait_ms: int) -> None:
        starts_ms = math.ceil((self.now_ms + wait_ms) / BEAT_MS) * BEAT_MS
        self.round = self.world["round"] = Round(number, starts_ms, starts_ms + ROUND_MS)
        self.restock_at_ms = dict.fromkeys(PICKUPS, starts_ms)
        for key in PICKUPS:
            self.world.pop(key, None)

    def _run_round(self) -> None:
        if self.now_ms >= self.round.ends_ms:
            self._announce_round(self.round.number + 1, BREAK_MS)
            for player in self.players:
                self.respawn(player, self._new_life(player))
        elif self.now_ms >= self.round.starts_ms and not self.round.live:
            self.round.live = True
            for player in self.players:  # the last round's scores stayed up during the break
                self.world[player].score = 0

    def _run_pickups(self) -> None:
        for key, pickup in PICKUPS.items():
            if self.now_ms < self.restock_at_ms[key]:
                continue
            self.world[key] = pickup
            for player, ship in self.players.items():
                near = math.hypot(ship.x - pickup.x, ship.y - pickup.y) < PICKUP_REACH
                if near and ship.alive and self._apply(pickup, self.world[player]):
                    del self.world[key]
                    self.restock_at_ms[key] = self.now_ms + RESTOCK_MS
                    self.emit(Collected(player, pickup))
                    break

    def _apply(self, pickup: Pickup, pilot: Pilot) -> bool:
        """Give a pilot a pickup, unless they have no use for it."""
        if pickup.kind == POWER:
            pilot.power_until_ms = round(self.now_ms + POWER_MS)
        elif pilot.health < FULL_HEALTH:
            pilot.health = min(FULL_HEALTH, pilot.health + HEALING)
        else:
            return False
        return True
