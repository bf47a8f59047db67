"""What arrives is what the server holds, whatever that is and however it changes."""

from random import Random

import pytest

from game_net import Interpolator
from game_net.game.rules import rules_of
from game_net.replication.changes import NOTHING, Changes
from game_net.state.pictures.leaf_scan import Rounding
from game_net.state.pictures.painter import paint
from game_net.state.pictures.scanner import Scanner
from game_net.state.pictures.selection import Selection
from game_net.state.pictures.undo import restore
from game_net.testing import Stepper
from tests.replication.worlds import Box, Things, change, drift, exactly, value

CODEC = rules_of(Things).codec


def stir(rng, world):
    for _ in range(rng.randrange(4)):
        name = rng.randrange(8)
        if name not in world or rng.random() < 0.1:
            world[name] = value(rng)
        elif rng.random() < 0.05:
            del world[name]
        else:
            change(rng, world[name])
    if rng.random() < 0.7:
        drift(world)


@pytest.mark.parametrize("rounding", [Rounding.NONE, Rounding.WHILE_MOVING, 0.01], ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_any_picture_or_part_of_one_can_be_the_baseline_of_any_later_one(seed, rounding):
    rng, world, changes = Random(seed), {}, Changes(CODEC, rounding)
    scanner, selection = Scanner(rounding, Things.blend, CODEC.check_class), Selection()
    pairs = [(NOTHING, NOTHING)]
    for _ in range(150):
        stir(rng, world)
        sent = whole = scanner.scan(world)
        if rounding is Rounding.NONE:
            assert exactly(paint(whole)) == exactly(world)
        if seed % 2:
            rows = [row for row in range(len(world)) if rng.random() < 0.8]
            sent, items = selection.of_items(whole, rows), list(paint(whole).items())
            assert exactly(paint(sent)) == exactly(dict(items[row] for row in rows))
        base, had = rng.choice(pairs[-1:] * 6 + pairs[-4:] + pairs[:1])
        pairs.append((sent, changes.applied(had, changes.between(base, sent))))
        assert exactly(paint(pairs[-1][1])) == exactly(paint(sent))


@pytest.mark.parametrize("seed", range(12))
def test_a_world_can_be_put_back_as_it_was_at_any_earlier_scan(seed):
    rng, world, history = Random(seed), {}, []
    scanner = Scanner(Rounding.NONE, Things.blend, CODEC.check_class)
    for _ in range(200):
        stir(rng, world)
        assert exactly(paint(scanner.scan(world))) == exactly(world)
        history.append((scanner.memento(), exactly(world)))
        if rng.random() < 0.3:
            now = history[-1][0]
            del history[max(1, len(history) - rng.randrange(6)) :]
            restore(history[-1][0], now)
            assert exactly(world) == history[-1][1]


@pytest.mark.parametrize("seed", range(4))
def test_every_client_equals_the_server_across_cuts_and_late_joins(seed):
    rng = Random(seed)

    class Restless(Things):
        is_stirred = True
        step = staticmethod(lambda state, keys, dt: None)

        def join(self, player):
            return Box({})

        def update(self, dt):
            if self.is_stirred:
                stir(rng, self.world)
                stir(rng, self.players[rng.choice(list(self.players))].value)

    stepper = Stepper(Restless, "wifi", seed=seed)
    clients = [stepper.connect(fps=25)]
    for _ in range(3):
        for _ in range(3):
            stepper.run(rng.uniform(100, 800))
            rng.choice(clients).cut()
        clients.append(stepper.connect(fps=25))
        game = stepper.game()
        game.is_stirred = False
        stepper.run(1500)
        for client in clients:
            assert exactly(client.scene.world) == exactly(game.world)
            assert exactly(client.scene.players) == exactly(game.players)
        game.is_stirred = True


@pytest.mark.parametrize("seed", range(4))
def test_an_interpolator_gives_back_each_state_at_its_own_moment(seed):
    rng, world, track = Random(seed), {}, Interpolator(delay_ms=0)
    for stamp_ms in range(0, 5000, 50):
        stir(rng, world)
        track.add(stamp_ms, world, stamp_ms)
        track.sample(stamp_ms - 20), track.sample(stamp_ms + 20)
        assert exactly(track.sample(stamp_ms)) == exactly(world)
