"""Session events through `pygame.event.get()`."""

import pygame

from game_net.client.core import SessionCore

# The far end of the range, since `custom_type()` counts up and starts again after `quit()`.
NET_EVENT = pygame.NUMEVENTS - 1
"""The type of a pygame event whose `.event` is one of the session's."""


def post_events(session: SessionCore) -> None:
    """Call once a frame in place of `session.update()`. What does not fit waits for the next."""
    if not pygame.display.get_init():
        raise RuntimeError("pygame has no event queue yet: call pygame.init() first")
    if pygame.event.get_blocked(NET_EVENT):
        raise RuntimeError("NET_EVENT is blocked: pass it to pygame.event.set_allowed()")
    events = session.update()
    for index, event in enumerate(events):
        try:
            pygame.event.post(pygame.event.Event(NET_EVENT, event=event))
        except pygame.error:  # the queue is full
            session._events[:0] = events[index:]
            return
