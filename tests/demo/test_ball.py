from functools import partial
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from demo_game.ball import physics
from demo_game.ball.bots import BallBrain
from demo_game.ball.rules import Ball, Goal, Moves
from game_net import GameEvent
from game_net.testing import check_determinism
from tests.touching import start
from tests.waiting import run_python


def goals_told(client):
    return [event.data for event in client.events if isinstance(event, GameEvent)]


def test_bots_score_and_everyone_hears_of_the_same_goals():
    stepper, clients = start(Ball, "mobile", players=3)
    for number, client in enumerate(clients):
        brain = BallBrain(number, client.fps)
        client.input = partial(lambda brain, client: brain.think(client.scene), brain, client)
    while not goals_told(clients[0]) and stepper.now_ms < 300_000:
        stepper.run(5000)
    for client in clients:
        client.input = Moves()
    stepper.run(5000)
    assert [skater.team for skater in stepper.game().players.values()] == [0, 1, 0]
    assert goals_told(clients[0])
    for client in clients:
        assert goals_told(client) == goals_told(clients[0])
        assert client.scene.world["match"].score == stepper.game().match.score


def test_the_fifth_goal_wins_and_a_new_match_starts():
    stepper, (striker,) = start(Ball, players=1)
    game = stepper.game()
    game.match.score, game.ball.y = [4, 2], physics.MIDDLE_Y
    striker.input = Moves(dx=1, kick=True)
    stepper.run(5000)
    assert goals_told(striker) == [Goal(team=0, scorer=striker.id, wins=True)]
    assert striker.scene.world["match"].score == [0, 0]


@given(st.floats(-100, 1100), st.floats(-100, 820))
def test_nothing_leaves_the_pitch(x, y):
    disc = physics.Disc(x, y, radius=13, mass=1)
    physics.keep_on_pitch(disc)
    assert physics.TOP < disc.y < physics.BOTTOM
    assert (
        physics.LEFT < disc.x < physics.RIGHT or abs(disc.y - physics.MIDDLE_Y) < physics.GOAL_REACH
    )


def test_it_is_deterministic():
    rng = Random(0)
    inputs = [{p: Moves(3 - 2 * p, rng.randint(-1, 1), True) for p in (1, 2)} for _ in range(400)]
    assert check_determinism(Ball, [1, 2], inputs) is None


def test_the_command_plays_it(tmp_path):
    arguments = "--game", "ball", "--headless", "--seconds", "1", "--screenshot", tmp_path / "a.png"
    code, output, errors = run_python("-m", "demo_game", *arguments)
    assert (code, errors) == (0, "")
    assert "--game ball --join" in output
    assert (tmp_path / "a.png").exists()
