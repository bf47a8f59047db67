"""What happens in the game, turned into light and noise."""

from collections import deque

from demo_game.grid import POWER, Point
from demo_game.keyboard import Switches
from demo_game.ship import is_dashing, on_dash, on_fire, trace_shot
from demo_game.state import Collected, Kill, Ship, Shot, pilot_of
from demo_game.view.art import GOLD, PICKUP_LOOKS, RED, WHITE, colour_of
from demo_game.view.particles import Particles
from demo_game.view.sound import Speaker
from game_net import GameEvent, Scene, Session

SHAKE_MS = 250
STALE_MS = 3000  # events that waited out a reconnection are no longer worth showing


class Effects:
    def __init__(self, session: Session, speaker: Speaker, switches: Switches) -> None:
        self.particles = Particles(session.clock.now)
        self.kills: deque[tuple[float, Kill]] = deque(maxlen=4)
        """The latest, each with its server time."""
        self.hits_seen = self.hits_confirmed = 0
        self._session, self._speaker, self._switches = session, speaker, switches
        self._fired: list[Ship] = []  # our ship, as it was at each shot of this frame
        self._last_frame: dict[int, Ship] = {}
        self._hurt_ms = -float(SHAKE_MS)

    @property
    def shake(self) -> float:
        """1 when we are hit, falling to 0."""
        return max(0.0, 1 - (self._session.clock.now() - self._hurt_ms) / SHAKE_MS)

    def follow(self, player: int) -> None:
        """Hear of this player's own moves as they are predicted, ahead of the server."""
        on_fire.clear()
        on_dash.clear()
        on_fire[player] = self._fired.append
        on_dash[player] = lambda ship: self._speaker.play("dash")

    def update(self, scene: Scene) -> None:
        for ship in self._fired:
            # The player aimed at the last frame, and that is also what the server rewinds to.
            end, victim = trace_shot(ship, self._last_frame.values())
            self.hits_seen += victim is not None
            if self._switches.predict:
                self._shoot(scene, ship, end)
        self._fired.clear()

        for player, ship in scene.players.items():
            colour = colour_of(scene, player)
            was_alive = player in self._last_frame and self._last_frame[player].alive
            # By the picture and not by the `Kill`, which arrives before the ship is seen to stop.
            if was_alive and not ship.alive:
                self.particles.ring(ship.position, colour, 90)
                self.particles.sparks(ship.position, colour, count=36, reach=130)
                self.particles.sparks(ship.position, WHITE, count=14, reach=70)
                self._speaker.play("explosion")
            elif ship.alive and not was_alive:
                self.particles.ring(ship.position, colour, 50)
            elif ship.alive and abs(ship.vx) + abs(ship.vy) > 60:
                self.particles.exhaust(ship.position, colour, 26 if is_dashing(ship) else 11)
        self._last_frame = scene.players

    def show(self, event: GameEvent, scene: Scene) -> None:
        if self._session.server_now() - event.server_ms > STALE_MS:
            return
        match event.data:
            case Shot() as shot:
                self._show_verdict(shot, scene)
            case Kill() as kill:
                self.kills.append((event.server_ms, kill))
            case Collected(player, pickup):
                at, (_, colour) = (pickup.x, pickup.y), PICKUP_LOOKS[pickup.kind]
                self.particles.ring(at, colour, 50)
                if player == self._session.id:
                    text = "Double damage" if pickup.kind == POWER else "Repaired"
                    self.particles.label(at, text, colour)
                    self._speaker.play("pickup")

    def _show_verdict(self, shot: Shot, scene: Scene) -> None:
        me = self._session.id
        victim = None if shot.victim is None else scene.players.get(shot.victim)
        end = victim.position if victim else (shot.x, shot.y)
        already_drawn = shot.shooter == me and self._switches.predict  # a round trip ago
        if not already_drawn and shot.shooter in scene.players:
            self._shoot(scene, scene.players[shot.shooter], end)
        if shot.shooter == me:
            self.hits_confirmed += shot.victim is not None
            if shot.damage:
                self.particles.label(end, str(shot.damage), WHITE)
                self._speaker.play("hit")
        if shot.victim == me and shot.damage:
            self._hurt_ms = self._session.clock.now()
            self.particles.ring(end, RED, 40)
            self._speaker.play("hurt")

    def _shoot(self, scene: Scene, ship: Ship, end: Point) -> None:
        powered = self._session.server_now() < pilot_of(scene, ship.id).power_until_ms
        colour, width = (GOLD, 6) if powered else (colour_of(scene, ship.id), 3)
        self.particles.shot(ship.position, end, colour, width)
        self._speaker.play("shot", 0.8 if ship.id == self._session.id else 0.3)
