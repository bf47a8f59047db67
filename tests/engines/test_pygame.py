import pygame
import pytest

from game_net import Connected, Message, Synced
from game_net.engines.pygame import NET_EVENT, draw_overlay, post_events
from game_net.testing import Stepper
from tests.games import started, wandering


@pytest.fixture(autouse=True)
def running_pygame():
    pygame.init()
    yield
    pygame.quit()


def posted():
    return [event.event for event in pygame.event.get(NET_EVENT)]


def test_session_events_arrive_through_pygames_queue():
    stepper = Stepper()
    client = stepper.connect(fps=0)
    stepper.run(200)
    post_events(client)
    assert posted() == [Connected(1, False), Synced()]
    pygame.quit()
    with pytest.raises(RuntimeError, match=r"pygame\.init"):
        post_events(client)


def test_a_full_queue_loses_no_event():
    stepper, a, b = started(2, game=None)
    b.fps = 0
    a.send(1), a.send(2), stepper.run(200)
    with pytest.raises(pygame.error):
        while True:
            pygame.event.post(pygame.event.Event(pygame.USEREVENT))
    post_events(b)
    pygame.event.clear()
    post_events(b)
    assert [event.data for event in posted() if isinstance(event, Message)] == [1, 2]


def test_the_overlay_looks_the_same_on_any_background_and_follows_the_session():
    stepper, client = started(link="mobile", settle_ms=0)
    screen, client.input = pygame.Surface((400, 300)), wandering()
    client.on_frame = lambda: draw_overlay(screen, client)

    def picture(background):
        screen.fill(background)
        return pygame.image.tobytes(screen.subsurface(draw_overlay(screen, client)), "RGB")

    connecting = picture("white")
    stepper.run(3000)
    for _ in range(10):  # until every row is up to date
        picture("white")
    assert picture("white") == picture("black") != connecting
    pygame.quit()  # its font must not outlive pygame
    stepper.run(500)
