"""A shot is judged against what the shooter saw, as far as that can be believed."""

import pytest

from game_net.testing import Link
from tests.games import Field, Keys, started
from tests.server.test_game import send_inputs, shoot_at

STEP_MS = 1000 / 60


class Clocked(Field):
    """Each shot records the moment that the rewind showed, and the present, in ticks."""

    def update(self, dt):
        self.world["tick"] = float(self.tick)

    def act(self, player, keys):
        if keys.aim:
            self.shots.append((self.rewind(player).world["tick"], self.world["tick"] + 1))


def claim(stepper, cheat, ticks_ago, input_ticks_ago=-1):
    """Fire, and say that the screen showed a moment this long ago. Returns what was believed."""
    game = stepper.game()
    shown_ms = (game.tick - ticks_ago) * STEP_MS
    send_inputs(cheat, game.tick - input_ticks_ago, [[0, 0, (0, 0), True]], shown_ms)
    count = len(game.shots)
    while len(game.shots) == count:
        stepper.run(STEP_MS)
    return game.shots[-1]


@pytest.mark.parametrize("snapshot_hz", [1, 3, 10, 25, 60])
def test_a_shot_hits_what_was_drawn_at_any_snapshot_rate(snapshot_hz):
    game = type("Rare", (Field,), {"snapshot_hz": snapshot_hz})
    stepper, shooter, target = started(2, game=game, link="cable")
    target.input = Keys(dx=1)
    stepper.run(8000)
    shoot_at(shooter, target)
    stepper.run(4000)
    assert stepper.game().shots.count(True) > 20
    assert stepper.game().shots.count(False) == 0


def test_a_shot_between_two_steps_is_judged_by_the_frame_that_prompted_it():
    stepper, me = started(game=Clocked)
    me.fps, frames, seen = 600, iter(range(10**6)), []

    def keys():
        if next(frames) % 53:
            return Keys()
        seen.append(me.scene.world["tick"])
        return Keys(aim=(0, 0))

    me.input = keys
    stepper.run(2000)
    judged = [shown for shown, _ in stepper.game().shots]
    assert len(judged) > 20
    assert judged == pytest.approx(seen[: len(judged)], abs=0.02)


def test_a_view_is_never_before_the_last_one_claimed():
    stepper, cheat = started(game=Clocked, link="lan")
    cheat.fps = 0
    stepper.run(100)
    first, _ = claim(stepper, cheat, ticks_ago=4)
    second, _ = claim(stepper, cheat, ticks_ago=15)
    assert second == first


def test_a_view_is_never_more_than_a_second_and_a_half_back():
    stepper, cheat = started(game=Clocked, link=Link(380), settle_ms=10_000)
    cheat.play = lambda _: None  # it still takes snapshots, but makes no input
    stepper.run(2500)
    # So late an input, on so slow a link, would explain a view of well over two seconds ago.
    shown, now = claim(stepper, cheat, ticks_ago=150, input_ticks_ago=60)
    assert now - shown == pytest.approx(90, abs=1)


def test_refusing_snapshots_does_not_freeze_the_view():
    stepper, cheat = started(game=Clocked)
    cheat.fps = 0
    stepper.run(3000)
    shown, now = claim(stepper, cheat, ticks_ago=130)
    assert now - shown <= 90
